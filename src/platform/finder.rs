//! Finder names the files to open in an event, not in arguments, and winit 0.30 ignores it.

use std::path::PathBuf;
use std::sync::OnceLock;

use objc2::runtime::{AnyClass, AnyObject, Imp, Sel};
use objc2_foundation::{NSArray, NSDictionary, NSURL, NSUserDefaults, ns_string};

type OpenUrls = extern "C-unwind" fn(&AnyObject, Sel, &AnyObject, &NSArray<NSURL>);

static OPEN: OnceLock<fn(Vec<PathBuf>)> = OnceLock::new();

pub fn listen(open: fn(Vec<PathBuf>)) {
    OPEN.get_or_init(|| open);
    ignore_arguments();
    add_handler();
}

/// AppKit would send each argument as an event too, a baseline included. It wants the text "NO".
fn ignore_arguments() {
    let no: &AnyObject = ns_string!("NO");
    let defaults = NSDictionary::from_slices(&[ns_string!("NSTreatUnknownArgumentsAsOpen")], &[no]);
    // SAFETY: a string is a property-list value, as the method requires.
    unsafe { NSUserDefaults::standardUserDefaults().registerDefaults(&defaults) };
}

/// winit panics if its delegate is replaced, so the method is added to that delegate's class.
fn add_handler() {
    let Some(delegate) = AnyClass::get(c"WinitApplicationDelegate") else { return };
    // SAFETY: the class is registered. `OpenUrls` is the signature that AppKit calls for this
    // selector, and the one that the encoding describes; `Imp` only erases it.
    unsafe {
        objc2::ffi::class_addMethod(
            std::ptr::from_ref(delegate).cast_mut(),
            objc2::sel!(application:openURLs:),
            std::mem::transmute::<OpenUrls, Imp>(open_urls),
            c"v@:@@".as_ptr(),
        );
    }
}

extern "C-unwind" fn open_urls(_: &AnyObject, _: Sel, _: &AnyObject, urls: &NSArray<NSURL>) {
    if let Some(open) = OPEN.get() {
        open(urls.iter().filter_map(|url| url.to_file_path()).collect());
    }
}
