//! Starts the native window.

mod handover;

use self::handover::Role;
use super::inbox;
use crate::app::App;
use crate::cli::Launch;
use crate::platform;

/// Returns when the window is closed or another has taken the files, or says why there can be none.
pub fn run(launch: &Launch) -> Result<(), String> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Debrief")
        .with_app_id("debrief")
        .with_inner_size([1360.0, 840.0])
        .with_min_inner_size([720.0, 480.0])
        .with_drag_and_drop(true)
        .with_icon(
            eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png"))
                .unwrap_or_default(),
        );
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    #[cfg(target_os = "linux")]
    linux::choose_display(&mut options)?;
    let listener = match handover::negotiate(launch) {
        Role::HandedOver => return Ok(()),
        Role::First(listener) => Some(listener),
        Role::Apart => None,
    };
    let create = |creation: &eframe::CreationContext| {
        inbox::attach(&creation.egui_ctx);
        // Only now is it certain that there is a window for what we accept.
        if let Some(listener) = listener {
            listener.serve(inbox::post);
        }
        #[cfg(target_os = "linux")]
        linux::follow_system_theme(creation.egui_ctx.clone());
        let mut app = App::new(&creation.egui_ctx, creation.storage);
        app.open(launch);
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    run_native("debrief", options, Box::new(create)).map_err(|error| match error {
        eframe::Error::Wgpu(error) => format!(
            "No window can open, because no graphics driver was found ({error}). \
             On Debian and Ubuntu, install mesa-vulkan-drivers."
        ),
        _ => "No window can open, because the display cannot be reached.".to_owned(),
    })
}

fn run_native(
    name: &str,
    options: eframe::NativeOptions,
    create: eframe::AppCreator,
) -> eframe::Result {
    // Only eframe's own loop reports why it could not start.
    if !cfg!(target_os = "macos") {
        return eframe::run_native(name, options, create);
    }
    // On a cold start Finder's event comes before any window, so listen before the loop runs.
    let event_loop = winit::event_loop::EventLoop::with_user_event().build()?;
    platform::on_open_event(|paths| inbox::post(Launch { paths, ..Launch::default() }));
    let mut application = eframe::create_native(name, options, create, &event_loop);
    Ok(event_loop.run_app(&mut application)?)
}

#[cfg(target_os = "linux")]
mod linux {
    use winit::platform::x11::EventLoopBuilderExtX11;

    /// Prefers X11, even on Wayland, where winit cannot receive dropped files.
    pub fn choose_display(options: &mut eframe::NativeOptions) -> Result<(), String> {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if is_set("DISPLAY") {
            options.event_loop_builder = Some(Box::new(|builder| {
                builder.with_x11();
            }));
        } else if !is_set("WAYLAND_DISPLAY") {
            return Err("There is no display for a window.".to_owned());
        }
        Ok(())
    }

    /// winit reports no theme on Linux, so ask the desktop's portal.
    pub fn follow_system_theme(ctx: egui::Context) {
        std::thread::spawn(move || {
            let apply = |mode| {
                let is_dark = mode == dark_light::Mode::Dark;
                ctx.options_mut(|options| {
                    options.fallback_theme = egui::Theme::from_dark_mode(is_dark)
                });
                ctx.request_repaint();
            };
            dark_light::detect().into_iter().for_each(apply);
            if let Ok(changes) = dark_light::subscribe() {
                changes.iter().for_each(apply);
            }
        });
    }
}
