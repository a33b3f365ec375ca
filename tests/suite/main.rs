//! The integration tests, in one binary so that they link once.

mod cluster;
mod diagnostics;
mod monitor;
mod nested;
mod random;
mod reductions;
mod report;
mod samples;
mod scxml;
mod semantics;
mod spin;
mod support;
