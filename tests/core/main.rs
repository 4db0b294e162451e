//! Tests of everything but the window, through the command line and the library.

mod accuracy;
mod advice;
#[cfg(target_os = "linux")]
mod archives;
mod browser;
mod builder;
mod commands;
mod comparing;
#[cfg(target_os = "linux")]
mod consumers;
mod damage;
mod dumps;
mod events;
mod expected;
mod explore;
mod exports;
mod failures;
mod files;
mod flame;
mod gc;
mod grouping;
mod incidents;
mod jdk;
mod jdk_views;
mod joining;
mod lanes;
mod large;
mod latencies;
mod layers;
mod locks;
#[cfg(unix)]
mod manual;
mod memory;
mod methods;
mod model;
mod old_formats;
mod overview;
mod overwriting;
mod profilers;
mod ranges;
mod recording;
mod records;
mod recovery;
mod rules;
mod runtime;
mod saving;
mod script;
mod secrets;
mod selection;
mod sources;
mod support;
mod text;
#[path = "../shared/ticker.rs"]
mod ticker;
mod values;
mod views;
