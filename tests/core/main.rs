//! Tests of everything but the window, through the command line and the library.

#[cfg(target_os = "linux")]
mod browser;
mod commands;
mod comparing;
#[cfg(target_os = "linux")]
mod consumers;
mod damage;
mod expected;
mod exports;
mod failures;
mod flame;
mod gc;
mod grouping;
mod jdk;
mod lanes;
mod latencies;
mod locks;
mod methods;
mod model;
mod overwriting;
mod ranges;
mod selection;
mod sources;
mod support;
mod text;
mod views;
