//! Finder names the files to open in an event, not in arguments, and winit 0.30 ignores it.

use objc2::runtime::{AnyClass, AnyObject, Imp, Sel};
use objc2_foundation::{NSArray, NSURL};
use winit::event_loop::EventLoop;

use super::inbox;
use crate::cli::Launch;

type OpenUrls = extern "C-unwind" fn(&AnyObject, Sel, &AnyObject, &NSArray<NSURL>);

/// On a cold start the event comes before any window, so we must listen before the loop runs.
pub fn run_native(
    name: &str,
    options: eframe::NativeOptions,
    create: eframe::AppCreator,
) -> eframe::Result {
    let event_loop = EventLoop::with_user_event().build()?;
    listen_to_finder();
    let mut application = eframe::create_native(name, options, create, &event_loop);
    Ok(event_loop.run_app(&mut application)?)
}

/// winit panics if its delegate is replaced, so the method is added to that delegate's class.
fn listen_to_finder() {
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
    let paths = urls.iter().filter_map(|url| url.to_file_path()).collect();
    inbox::post(Launch { paths, ..Launch::default() });
}
