//! The system's window, through winit and softbuffer.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Duration;

use sameframe_machine::Pads;
use sameframe_oracle::{Error, Result};
use softbuffer::{Context, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::{Window as Native, WindowId};

use crate::canvas::Canvas;
use crate::controls::Layout;

/// The size that a window opens at, and that of a saved picture.
pub const SIZE: (i32, i32) = (960, 600);

pub enum Event {
    Pressed(KeyCode),
    Repeated(KeyCode),
    Released(KeyCode),
    Unfocused,
    Exposed,
    Closed,
}

/// A process can open only one.
pub struct Window {
    // The surface has to be dropped before the connection that it draws through.
    handler: Handler,
    event_loop: EventLoop<()>,
    title: String,
    #[cfg(feature = "gamepad")]
    gamepads: crate::gamepad::Gamepads,
}

#[derive(Default)]
struct Handler {
    surface: Option<Surface<Rc<Native>, Rc<Native>>>,
    failure: Option<Error>,
    events: Vec<Event>,
}

fn no_window(cause: impl Display) -> Error {
    Error::bad_input(format!("cannot open a window: {cause}"))
        .note("  --screenshot OUT.png saves a picture without one")
}

fn cannot_draw(cause: impl Display) -> Error {
    Error::bad_input(format!("cannot draw in the window: {cause}"))
}

impl Window {
    /// Call it on the main thread.
    pub fn open() -> Result<Self> {
        #[cfg(all(unix, not(target_os = "macos")))]
        crate::libraries::check().map_err(no_window)?;
        let event_loop = EventLoop::new().map_err(|error| {
            // Winit's message begins with the place in its own source.
            let message = error.to_string();
            let cause = message.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": "));
            no_window(format!(
                "the display does not answer ({})",
                cause.map_or(&*message, |cause| cause.1)
            ))
        })?;
        Ok(Self {
            handler: Handler::default(),
            event_loop,
            title: String::new(),
            #[cfg(feature = "gamepad")]
            gamepads: crate::gamepad::Gamepads::open(),
        })
    }

    /// What has happened, waiting up to `timeout` for something to.
    pub(crate) fn poll(&mut self, timeout: Duration) -> Result<Vec<Event>> {
        if let PumpStatus::Exit(_) =
            self.event_loop.pump_app_events(Some(timeout), &mut self.handler)
        {
            self.handler.events.push(Event::Closed);
        }
        self.handler
            .failure
            .take()
            .map_or_else(|| Ok(std::mem::take(&mut self.handler.events)), Err)
    }

    #[cfg(feature = "gamepad")]
    pub(crate) fn gamepads(&mut self, layout: Layout) -> Pads {
        self.gamepads.read(layout)
    }

    #[cfg(not(feature = "gamepad"))]
    pub(crate) fn gamepads(&mut self, _: Layout) -> Pads {
        Pads::default()
    }

    /// Shows what `draw` makes of a width and a height. A large window gets larger pixels.
    pub(crate) fn show(
        &mut self,
        title: String,
        draw: impl FnOnce(i32, i32) -> Canvas,
    ) -> Result<()> {
        let Some(surface) = &mut self.handler.surface else { return Ok(()) };
        let size = surface.window().inner_size();
        if let (Some(width), Some(height)) =
            (NonZeroU32::new(size.width), NonZeroU32::new(size.height))
        {
            surface.resize(width, height).map_err(cannot_draw)?;
            let scale =
                (size.width / SIZE.0 as u32).min(size.height / (SIZE.1 as u32 - 100)).max(1);
            let canvas =
                draw(size.width.div_ceil(scale) as i32, size.height.div_ceil(scale) as i32);
            let mut buffer = surface.buffer_mut().map_err(cannot_draw)?;
            let (width, scale) = (size.width as usize, scale as usize);
            let sources = canvas.pixels.chunks(canvas.width as usize);
            for (rows, source) in buffer.chunks_mut(width * scale).zip(sources) {
                match scale {
                    1 => rows.copy_from_slice(source),
                    _ => {
                        rows[..width]
                            .chunks_mut(scale)
                            .zip(source)
                            .for_each(|(run, &pixel)| run.fill(pixel));
                        (width..rows.len())
                            .step_by(width)
                            .for_each(|row| rows.copy_within(..width, row));
                    }
                }
            }
            buffer.present().map_err(cannot_draw)?;
        }
        if title != self.title {
            surface.window().set_title(&title);
            self.title = title;
        }
        Ok(())
    }
}

fn create(event_loop: &ActiveEventLoop) -> Result<Surface<Rc<Native>, Rc<Native>>> {
    let attributes = Native::default_attributes()
        .with_title("sameframe")
        .with_inner_size(LogicalSize::new(SIZE.0, SIZE.1))
        .with_min_inner_size(LogicalSize::new(640, 400));
    let native = Rc::new(event_loop.create_window(attributes).map_err(no_window)?);
    Surface::new(&Context::new(native.clone()).map_err(no_window)?, native).map_err(no_window)
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match create(event_loop) {
            Ok(surface) => self.surface = Some(surface),
            Err(error) => self.failure = Some(error),
        }
        self.events.push(Event::Exposed);
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.events.push(match event {
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                let PhysicalKey::Code(key) = event.physical_key else { return };
                match (event.state.is_pressed(), event.repeat) {
                    (true, false) => Event::Pressed(key),
                    (true, true) => Event::Repeated(key),
                    (false, _) => Event::Released(key),
                }
            }
            WindowEvent::Focused(false) => Event::Unfocused,
            WindowEvent::RedrawRequested | WindowEvent::Resized(_) => Event::Exposed,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Event::Closed,
            _ => return,
        });
    }
}
