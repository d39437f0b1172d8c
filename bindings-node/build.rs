//! Links the addon as Node needs it.

fn main() {
    napi_build::setup();
}
