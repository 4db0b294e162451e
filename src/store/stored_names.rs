//! Reads stored names as this release spells them, since it may know more kinds of generated code.

use serde::{Deserialize, Deserializer};

use super::generated::{stable_classes, stable_method_path};

pub fn method<'de, D: Deserializer<'de>>(stored: D) -> Result<String, D::Error> {
    Ok(stable_method_path(&String::deserialize(stored)?))
}

pub fn class<'de, D: Deserializer<'de>, T: From<String>>(stored: D) -> Result<T, D::Error> {
    Ok(stable_classes(&String::deserialize(stored)?).into_owned().into())
}
