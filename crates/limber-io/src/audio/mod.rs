//! Sound in WAV, FLAC, Ogg Vorbis and MP3 files, and Rhubarb's mouth cues.

pub mod rhubarb;

use limber_core::Error;
use limber_core::speech::{Listener, Utterance};
use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

const MAX_SECONDS: usize = 3600;
/// Of a file, and of its samples.
const MAX_BYTES: usize = 1 << 30;

/// A frame can only name a sound. Whoever plays or records it finds it here, for as long as a sequence has it.
static LOADED: Mutex<BTreeMap<u64, Weak<Audio>>> = Mutex::new(BTreeMap::new());

pub struct Audio {
    /// Made of the file's bytes, and never 0.
    pub id: u64,
    pub file: Arc<[u8]>,
    pub rate: u32,
    /// One or two.
    pub channels: usize,
    /// Interleaved.
    pub samples: Vec<i16>,
}

pub fn id_of(file: &[u8]) -> u64 {
    (file.len() as u64 + 1) << 32 | u64::from(crc32fast::hash(file))
}

impl Audio {
    pub fn find(id: u64) -> Option<Arc<Self>> {
        LOADED.lock().unwrap_or_else(PoisonError::into_inner).get(&id)?.upgrade()
    }

    pub fn load(path: &Path) -> Result<Arc<Self>, Error> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path);
        let read = file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        let audio = read.map_err(|error| error.to_string()).and_then(|_| Self::parse(bytes.into()));
        audio.map_err(|why| format!("cannot read {}: {why}", path.display()).into())
    }

    /// An error is the reason alone.
    pub fn parse(file: Arc<[u8]>) -> Result<Arc<Self>, String> {
        let id = id_of(&file);
        if let Some(known) = Self::find(id).filter(|known| known.file == file) {
            return Ok(known);
        }
        let audio = Arc::new(Self::decode(id, file)?);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.retain(|_, audio| audio.strong_count() > 0);
        loaded.insert(audio.id, Arc::downgrade(&audio));
        Ok(audio)
    }

    fn decode(id: u64, file: Arc<[u8]>) -> Result<Self, String> {
        let unknown = |why: &dyn std::fmt::Display| {
            format!("it is not WAV, FLAC, Ogg Vorbis or MP3 ({why}); save it as one of those")
        };
        let damaged = |why: Fault| format!("it is cut short or damaged ({why}); save it again");
        let stream =
            MediaSourceStream::new(Box::new(Cursor::new(file.clone())), Default::default());
        let mut format = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(|why| unknown(&why))?;
        let (track, codec) = format
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track.id, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| unknown(&"no sound"))?;
        let mut decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &Default::default())
            .map_err(|why| unknown(&why))?;
        let rate = codec.sample_rate.unwrap_or(0);
        Listener::new(rate)?;
        let channels = codec.channels.as_ref().map_or(2, |it| it.count().clamp(1, 2));
        let most = (MAX_SECONDS * rate as usize * channels).min(MAX_BYTES / size_of::<i16>());
        let (mut samples, mut piece) = (Vec::new(), Vec::<f32>::new());
        while samples.len() <= most && file.len() <= MAX_BYTES {
            let packet = match format.next_packet() {
                Ok(Some(packet)) if packet.track_id == track => packet,
                Ok(Some(_)) => continue,
                Ok(None) => break,
                // A speech synthesiser that writes to a pipe cannot put the true length in the header.
                Err(Fault::IoError(end)) if end.kind() == std::io::ErrorKind::UnexpectedEof => {
                    break;
                }
                Err(why) => return Err(damaged(why)),
            };
            let decoded = decoder.decode(&packet).map_err(damaged)?;
            decoded.copy_to_vec_interleaved(&mut piece);
            for frame in piece.chunks_exact(decoded.num_planes().max(1)) {
                // Surround sound's other channels go to both sides.
                let others = 0.5 * frame.iter().skip(2).sum::<f32>();
                let sides = frame.iter().cycle().take(channels);
                samples.extend(sides.map(|side| ((side + others) * 32768.0).round() as i16));
            }
        }
        if samples.len() > most || file.len() > MAX_BYTES {
            return Err("it is over the limit of one hour, or of 1 GiB; split it".into());
        }
        if samples.is_empty() {
            return Err("it holds no sound".into());
        }
        samples.shrink_to_fit();
        Ok(Self { id, file, rate, channels, samples })
    }

    pub fn seconds(&self) -> f64 {
        (self.samples.len() / self.channels) as f64 / f64::from(self.rate)
    }

    /// What it asks of a mouth. Its channels are mixed.
    pub fn speech(&self) -> Result<Utterance, Error> {
        let mut listener = Listener::new(self.rate)?;
        for frame in self.samples.chunks_exact(self.channels) {
            listener.hear(frame.iter().map(|&sample| f32::from(sample) / 32768.0).sum());
        }
        Ok(listener.finish())
    }
}
