//! The integration tests, in one binary so that they link once.

mod cluster;
mod report;
mod spin;
