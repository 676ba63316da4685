//! Speech in WAV, FLAC, Ogg Vorbis and MP3 files.

use limber_core::Error;
use limber_core::speech::{Listener, Utterance};
use std::path::Path;
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::TrackType;
use symphonia::core::io::{MediaSource, MediaSourceStream};

const MAX_SECONDS: f64 = 3600.0;

/// What a recording of speech asks of a mouth. Its channels are mixed.
pub fn load_speech(path: &Path) -> Result<Utterance, Error> {
    let file = std::fs::File::open(path).map_err(|error| error.to_string());
    let heard = file.and_then(|file| listen(Box::new(file)));
    heard.map_err(|why| format!("cannot read {}: {why}", path.display()).into())
}

/// An error is the reason alone.
pub fn listen(source: Box<dyn MediaSource>) -> Result<Utterance, String> {
    let unknown = |why: &dyn std::fmt::Display| {
        format!("it is not WAV, FLAC, Ogg Vorbis or MP3 ({why}); save it as one of those")
    };
    let damaged = |why: Fault| format!("it is cut short or damaged ({why}); save it again");
    let stream = MediaSourceStream::new(source, Default::default());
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
    let mut listener = Listener::new(codec.sample_rate.unwrap_or(0)).map_err(|it| it.message)?;
    let mut samples: Vec<f32> = Vec::new();
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            // A speech synthesiser that writes to a pipe cannot put the true length in the header.
            Err(Fault::IoError(end)) if end.kind() == std::io::ErrorKind::UnexpectedEof => break,
            Err(why) => return Err(damaged(why)),
        };
        let decoded = decoder.decode(&packet).map_err(damaged)?;
        decoded.copy_to_vec_interleaved(&mut samples);
        let frames = samples.chunks_exact(decoded.num_planes().max(1));
        frames.for_each(|channels| listener.hear(channels.iter().sum()));
        if listener.seconds() > MAX_SECONDS {
            return Err("it is over the limit of one hour; split it".into());
        }
    }
    Some(listener.finish()).filter(|it| it.seconds() > 0.0).ok_or("it holds no sound".into())
}
