//! The computer's audio output: ALSA's `default` device, which PipeWire and PulseAudio also serve.
//!
//! The library is opened when it is first needed. The audio crates link it, and limber would then neither build
//! without its headers nor start on a robot that has no sound.

use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::sync::LazyLock;

pub const RATE: u32 = 48_000;
/// Microseconds that are queued. A pause or a change of speed is heard that late.
const LATENCY: c_uint = 50_000;
const PLAYBACK: c_int = 0;
const NONBLOCK: c_int = 1;
const S16: c_int = if cfg!(target_endian = "little") { 2 } else { 3 };
const INTERLEAVED: c_int = 3;

type Pcm = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        struct Alsa {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
            _library: Library,
        }

        // SAFETY: libasound's initialisers ask nothing of the caller, each type is that of ALSA's header, and the
        // library is never unloaded.
        static ALSA: LazyLock<Result<Alsa, libloading::Error>> = LazyLock::new(|| unsafe {
            let library = Library::new("libasound.so.2")?;
            Ok(Alsa { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
        });
    };
}

functions! {
    snd_lib_error_set_local(extern "C" fn(*const c_char, c_int, *const c_char, c_int, *const c_char, *mut c_void)) -> *mut c_void;
    snd_strerror(c_int) -> *const c_char;
    snd_pcm_open(*mut Pcm, *const c_char, c_int, c_int) -> c_int;
    snd_pcm_nonblock(Pcm, c_int) -> c_int;
    snd_pcm_set_params(Pcm, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int;
    snd_pcm_writei(Pcm, *const [i16; 2], c_ulong) -> c_long;
    snd_pcm_delay(Pcm, *mut c_long) -> c_int;
    snd_pcm_recover(Pcm, c_int, c_int) -> c_int;
    snd_pcm_close(Pcm) -> c_int;
}

/// ALSA would print a page of its own errors.
extern "C" fn hush(
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: c_int,
    _: *const c_char,
    _: *mut c_void,
) {
}

/// Stereo, at [`RATE`].
pub struct Device {
    alsa: &'static Alsa,
    pcm: Pcm,
}

impl Device {
    pub fn open() -> Result<Self, String> {
        let alsa = ALSA.as_ref().map_err(|_| "ALSA's library is missing; install libasound2")?;
        let mut pcm = std::ptr::null_mut();
        // SAFETY: the handler does nothing, the name is a C string, and `pcm` is used only once it is open.
        unsafe {
            (alsa.snd_lib_error_set_local)(hush);
            // A device that another program holds would otherwise be waited for.
            alsa.check((alsa.snd_pcm_open)(&mut pcm, c"default".as_ptr(), PLAYBACK, NONBLOCK))?;
            let device = Self { alsa, pcm };
            alsa.check((alsa.snd_pcm_nonblock)(pcm, 0))?;
            alsa.check((alsa.snd_pcm_set_params)(pcm, S16, INTERLEAVED, 2, RATE, 1, LATENCY))?;
            Ok(device)
        }
    }

    /// Waits for room. Returns the seconds until whatever is written next will be heard.
    pub fn write(&mut self, mut frames: &[[i16; 2]]) -> Result<f64, String> {
        let (alsa, mut delay) = (self.alsa, 0);
        // SAFETY: the device is open, for frames of this layout, and no more are offered than there are.
        unsafe {
            while !frames.is_empty() {
                match (alsa.snd_pcm_writei)(self.pcm, frames.as_ptr(), frames.len() as c_ulong) {
                    error @ ..0 => {
                        alsa.check((alsa.snd_pcm_recover)(self.pcm, error as c_int, 1))?
                    }
                    written => frames = &frames[written as usize..],
                }
            }
            // It fails after an underrun, when there is no delay.
            (alsa.snd_pcm_delay)(self.pcm, &mut delay);
        }
        Ok(delay.max(0) as f64 / f64::from(RATE))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: it is open, and is not used again.
        unsafe { (self.alsa.snd_pcm_close)(self.pcm) };
    }
}

impl Alsa {
    fn check(&self, code: c_int) -> Result<(), String> {
        // SAFETY: any code has a static C string.
        let why = || unsafe { CStr::from_ptr((self.snd_strerror)(code)) }.to_string_lossy();
        let fault = || format!("ALSA's default device fails ({}); try it with `aplay`", why());
        (code >= 0).then_some(()).ok_or_else(fault)
    }
}
