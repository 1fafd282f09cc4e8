//! A core loaded into this process.
#![allow(unsafe_code)]

use std::ffi::{CString, c_uint, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;
use sameframe_formats::{Game, limits, read_bytes};
use sameframe_machine::{Console, Pads, Picture, RegionKind};
use sameframe_types::nearest_name;
use serde::{Deserialize, Serialize};

use crate::content::Accepted;
use crate::frontend::{self, Frontend, frontend};
use crate::memory::{AddressMap, Span, swizzle};
use crate::retropad::RetroPad;
use crate::{Error, RamChanges, Result, Settings, abi};

/// What a core says of itself and of the console.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CoreInfo {
    /// Its name and version.
    pub name: String,
    /// Frames in an emulated second.
    pub frames_per_second: f64,
    /// Whether the console stores the most significant byte first.
    pub big_endian: bool,
    /// The bytes of system RAM that it shows.
    pub system_ram_bytes: u32,
    /// The bytes of video RAM that it shows; many cores show none.
    pub video_ram_bytes: u32,
    pub(crate) addresses: AddressMap,
}

/// A core with a game loaded. It is native code that is trusted as any library is; a process has one at a time.
pub struct Core {
    functions: Functions,
    info: CoreInfo,
    console: Option<Console>,
    swizzle: usize,
    /// System RAM as its changes were last taken.
    known_ram: Vec<u8>,
    /// A core may read the game's path and bytes for as long as it runs.
    content: (CString, Vec<u8>),
    initialised: bool,
    loaded: bool,
    _library: Library,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// Fails with the name of the first that is missing.
            fn find(library: &Library) -> std::result::Result<Self, &'static str> {
                Ok(Self {$($name: {
                    let name = concat!("retro_", stringify!($name));
                    // SAFETY: the libretro interface gives this name this signature.
                    *unsafe { library.get(name) }.map_err(|_| name)?
                },)*})
            }
        }
    };
}

functions! {
    api_version() -> c_uint;
    set_environment(abi::Environment);
    set_video_refresh(abi::VideoRefresh);
    set_audio_sample(abi::AudioSample);
    set_audio_sample_batch(abi::AudioBatch);
    set_input_poll(abi::InputPoll);
    set_input_state(abi::InputState);
    set_controller_port_device(c_uint, c_uint);
    init();
    deinit();
    get_system_info(*mut abi::SystemInfo);
    get_system_av_info(*mut abi::AvInfo);
    load_game(*const abi::GameInfo) -> bool;
    unload_game();
    run();
    get_memory_data(c_uint) -> *mut u8;
    get_memory_size(c_uint) -> usize;
    serialize_size() -> usize;
    serialize(*mut c_void, usize) -> bool;
    unserialize(*const c_void, usize) -> bool;
}

impl Core {
    /// Loads a core and its game. Whatever the core saves goes into the folder `scratch`.
    pub fn load(settings: &Settings, scratch: &Path) -> Result<Self> {
        // A bare name would be looked for among the system's libraries.
        let path = existing(&settings.core)?;
        let not_a_core = |cause: &str| {
            Error(format!(
                "{}: this is not a libretro core for this computer: {cause}",
                settings.core.display()
            ))
        };
        // SAFETY: running the library that the user named is the purpose.
        let library = unsafe { Library::new(&path) }.map_err(|e| {
            not_a_core(
                &std::error::Error::source(&e).map_or_else(|| e.to_string(), ToString::to_string),
            )
        })?;
        let functions =
            Functions::find(&library).map_err(|name| not_a_core(&format!("it has no {name}")))?;
        // SAFETY: this may be called at any time.
        if unsafe { (functions.api_version)() } != abi::API_VERSION {
            return Err(not_a_core("it is for another version of the interface"));
        }
        claim_frontend(settings, scratch)?;
        let mut core = Self {
            functions,
            info: CoreInfo::default(),
            console: None,
            swizzle: 0,
            known_ram: Vec::new(),
            content: Default::default(),
            initialised: false,
            loaded: false,
            _library: library,
        };
        let system = core.initialise();
        core.load_game(settings, scratch, &system)?;
        check_options(settings, &core.info.name)?;
        core.map_memory(settings);
        Ok(core)
    }

    fn initialise(&mut self) -> abi::SystemInfo {
        let (f, mut system) = (&self.functions, abi::SystemInfo::default());
        // SAFETY: the calls are in the order that the interface prescribes, and the strings are the core's own.
        unsafe {
            (f.set_environment)(frontend::environment);
            (f.init)();
            (f.set_video_refresh)(frontend::video_refresh);
            (f.set_audio_sample)(frontend::audio_sample);
            (f.set_audio_sample_batch)(frontend::audio_batch);
            (f.set_input_poll)(frontend::input_poll);
            (f.set_input_state)(frontend::input_state);
            (f.get_system_info)(&raw mut system);
            let [name, version] =
                [system.library_name, system.library_version].map(|text| frontend::string(text));
            self.info.name = format!("{name} {}", version.trim()).trim().to_owned();
        }
        self.initialised = true;
        system
    }

    fn load_game(
        &mut self,
        settings: &Settings,
        scratch: &Path,
        system: &abi::SystemInfo,
    ) -> Result<()> {
        let game = Game::open_any(existing(&settings.game)?)?;
        self.console =
            Some(game.console()).filter(|console| !matches!(console, Console::Other { .. }));
        // SAFETY: the core's strings are null or end in zero, and last while it is loaded.
        let extensions = unsafe { frontend::string(system.valid_extensions) };
        let accepted = Accepted { extensions: &extensions, wants_archives: system.block_extract };
        let path = accepted.file_for(&game, scratch)?;
        let reads_the_file_itself = system.need_fullpath;
        let bytes = if reads_the_file_itself {
            Vec::new()
        } else {
            read_bytes(&path, limits::UNPACKED_GAME_BYTES)?
        };
        self.content = (c_path(&path), bytes);
        let (path, bytes) = &self.content;
        let data = if reads_the_file_itself { std::ptr::null() } else { bytes.as_ptr().cast() };
        let game =
            abi::GameInfo { path: path.as_ptr(), data, size: bytes.len(), meta: std::ptr::null() };
        // SAFETY: the core is initialised, and the path and bytes live until the game is unloaded.
        self.loaded = unsafe { (self.functions.load_game)(&raw const game) };
        if !self.loaded {
            let hint = match frontend().wants_gpu {
                true => {
                    "it needs OpenGL or Vulkan; choose its software renderer with --core-option"
                }
                false => {
                    "it may be for another console, or need a BIOS (--core-option host.system=DIR)"
                }
            };
            return Err(Error(format!(
                "{} refused to load {}; {hint}",
                self.info.name,
                settings.game.display()
            )));
        }
        let mut av = abi::AvInfo::default();
        // SAFETY: a game is loaded.
        unsafe {
            (self.functions.get_system_av_info)(&raw mut av);
            for port in 0..2 {
                (self.functions.set_controller_port_device)(
                    port,
                    settings.device.unwrap_or(abi::DEVICE_JOYPAD),
                );
            }
        }
        self.info.frames_per_second = av.frames_per_second;
        Ok(())
    }

    fn map_memory(&mut self, settings: &Settings) {
        self.swizzle = swizzle(self.console, settings);
        self.info.video_ram_bytes = self.memory(abi::MEMORY_VIDEO_RAM).1 as u32;
        let (host, length) = self.memory(abi::MEMORY_SYSTEM_RAM);
        self.info.system_ram_bytes = length as u32;
        let ram = Span { host: host.expose_provenance(), length, ..Span::default() };
        self.info.addresses =
            AddressMap::new(self.console, ram, frontend().spans.clone(), settings);
        let known = self
            .console
            .map_or_else(|| self.info.addresses.is_big_endian(), Console::is_big_endian);
        self.info.big_endian = settings.big_endian.unwrap_or(known);
    }

    /// The start and length of one of libretro's numbered memories. The length is 0 if it is not shown.
    fn memory(&self, id: c_uint) -> (*mut u8, usize) {
        let f = &self.functions;
        // SAFETY: a game is loaded.
        let (host, length) = unsafe { ((f.get_memory_data)(id), (f.get_memory_size)(id)) };
        (host, if host.is_null() { 0 } else { length })
    }

    /// One of those memories, in the core's own byte order.
    fn bytes(&self, id: c_uint) -> &[u8] {
        match self.memory(id) {
            (_, 0) => &[],
            // SAFETY: the core keeps it while the game is loaded, and changes it only in calls that take `&mut self`.
            (host, length) => unsafe { std::slice::from_raw_parts(host, length) },
        }
    }

    fn in_console_order(&self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        if self.swizzle != 0 {
            bytes.chunks_mut(self.swizzle + 1).for_each(<[u8]>::reverse);
        }
        bytes
    }

    pub(crate) fn take_ram_changes(&mut self) -> RamChanges {
        let mut known = std::mem::take(&mut self.known_ram);
        let changes =
            RamChanges::between(&mut known, self.bytes(abi::MEMORY_SYSTEM_RAM), self.swizzle + 1);
        self.known_ram = known;
        changes
    }

    /// The video RAM that it shows, in the console's byte order.
    pub fn video_ram(&self) -> Vec<u8> {
        self.in_console_order(self.bytes(abi::MEMORY_VIDEO_RAM))
    }

    /// What the core says of itself.
    pub fn info(&self) -> &CoreInfo {
        &self.info
    }

    /// Runs one frame with these buttons held.
    pub fn run_frame(&mut self, pads: &Pads) -> Result<()> {
        frontend().pads = pads.each_ref().map(|pad| RetroPad::new(pad, self.console));
        // SAFETY: a game is loaded.
        unsafe { (self.functions.run)() };
        if frontend().shut_down {
            Err(Error(format!("{} shut itself down", self.info.name)))
        } else {
            Ok(())
        }
    }

    /// The byte at one of the console's addresses, if the core shows it.
    pub fn peek(&self, address: u32) -> Option<u8> {
        // SAFETY: the map holds only memory that the core keeps for as long as the game is loaded.
        self.info
            .addresses
            .host_address(address, false)
            .map(|host| unsafe { std::ptr::with_exposed_provenance::<u8>(host).read_volatile() })
    }

    /// Changes a byte. False if the core does not show it.
    pub fn poke(&mut self, address: u32, byte: u8) -> bool {
        // SAFETY: as in `peek`; frontends write there for cheats.
        let write = |host| unsafe {
            std::ptr::with_exposed_provenance_mut::<u8>(host).write_volatile(byte)
        };
        self.info.addresses.host_address(address, true).map(write).is_some()
    }

    /// A hash of all the RAM that the core shows.
    pub(crate) fn memory_hash(&self) -> u64 {
        let ram = self
            .info
            .addresses
            .regions()
            .into_iter()
            .filter(|region| region.kind == RegionKind::Ram);
        let addresses = ram.flat_map(|region| {
            (region.start..=u32::MAX).take(region.length.min(64 << 20) as usize)
        });
        xxhash_rust::xxh3::xxh3_64(
            &addresses.filter_map(|address| self.peek(address)).collect::<Vec<_>>(),
        )
    }

    /// The latest picture.
    pub fn picture(&self) -> Option<Picture> {
        frontend().frame.picture()
    }

    /// Saves the core's state into `state`, reusing its memory.
    pub fn save_state(&mut self, state: &mut Vec<u8>) -> Result<()> {
        // SAFETY: a game is loaded, and the buffer has the size that the core asked for.
        let saved = unsafe {
            state.resize((self.functions.serialize_size)(), 0);
            (self.functions.serialize)(state.as_mut_ptr().cast(), state.len())
        };
        saved
            .then_some(())
            .ok_or_else(|| Error(format!("{} cannot save its state", self.info.name)))
    }

    /// Goes back to a saved state.
    pub fn load_state(&mut self, state: &[u8]) -> Result<()> {
        // SAFETY: a game is loaded, and the length is the buffer's.
        let loaded = unsafe { (self.functions.unserialize)(state.as_ptr().cast(), state.len()) };
        loaded
            .then_some(())
            .ok_or_else(|| Error(format!("{} refused the saved state", self.info.name)))
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        // SAFETY: each undoes a call that succeeded.
        unsafe {
            if self.loaded {
                (self.functions.unload_game)();
            }
            if self.initialised {
                (self.functions.deinit)();
            }
        }
        *frontend() = Frontend::default();
    }
}

fn claim_frontend(settings: &Settings, scratch: &Path) -> Result<()> {
    let system_folder =
        settings.system_folder.as_deref().map_or(Ok(scratch.to_owned()), existing)?;
    let values = settings
        .options
        .iter()
        .map(|(key, value)| (key.clone(), CString::new(value.clone()).unwrap_or_default()));
    let video = if settings.video { abi::ENABLE_VIDEO } else { 0 };
    let audio = if settings.audio { abi::ENABLE_AUDIO } else { abi::HARD_DISABLE_AUDIO };
    let mut state = frontend();
    if state.in_use {
        return Err(Error("a process can hold only one libretro core at a time".into()));
    }
    state.in_use = true;
    (state.system_folder, state.save_folder) = (c_path(&system_folder), c_path(scratch));
    (state.values, state.audio_video) = (values.collect(), video | audio | abi::FAST_SAVE_STATES);
    Ok(())
}

/// A core ignores what it does not know, so a misspelt option would silently keep its default.
fn check_options(settings: &Settings, core: &str) -> Result<()> {
    let declared = &frontend().declared;
    for (key, value) in &settings.options {
        let Some(choices) = declared.get(key) else {
            let keys = || declared.keys().map(String::as_str);
            let hint = match nearest_name(key, keys()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("its options are: {}", keys().collect::<Vec<_>>().join(", ")),
            };
            return Err(Error(format!("{core} has no option `{key}`; {hint}")));
        };
        if !choices.contains(value) {
            return Err(Error(format!(
                "{core}'s option `{key}` cannot be `{value}`; it is one of: {}",
                choices.join(", ")
            )));
        }
    }
    Ok(())
}

fn existing(path: &Path) -> Result<PathBuf> {
    let absolute = path.metadata().and_then(|_| std::path::absolute(path));
    Ok(absolute.map_err(|e| sameframe_formats::Error::io(path, &e))?)
}

fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default()
}
