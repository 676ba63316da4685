#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    limber::fuzz("mouth_cues", bytes);
});
