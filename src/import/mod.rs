//! Bytes to `Model`.
