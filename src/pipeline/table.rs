//! The form of the tables in `inputs`.

/// A row is the manual's text, the name in Rust and the topic's, `queue()` or the inputs of which only the
/// `latest` counts, types that it `also` reads by other means, and what its message does.
macro_rules! topics {
    ($(
        $(#[doc = $about:literal])+
        $topic:ident = $name:literal, $keep:ident($($kept:pat)?) $(, also $other:ty)*
        $(, |$state:pat_param, $at:pat_param, $m:ident: $type:ty| $take:expr)?;
    )*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Topic {
            $($topic,)*
        }

        #[derive(Debug, Clone, PartialEq, serde::Deserialize)]
        pub enum Incoming {
            $($(#[serde(rename = $name)] $topic($type),)?)*
        }

        impl Topic {
            pub const ALL: &[Self] = &[$(Self::$topic,)*];

            /// With no leading slash. On a live graph the two TF topics are absolute.
            pub const fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            pub fn types(self) -> &'static [&'static str] {
                match self {
                    $(Self::$topic => &[$(<$type>::TYPE,)? $(<$other>::TYPE,)*],)*
                }
            }

            /// `latest` or `queue`, and the manual's text.
            #[cfg(test)]
            pub fn about(self) -> [&'static str; 2] {
                [$([stringify!($keep), concat!($($about),+).trim()],)*][self as usize]
            }

            fn decode_own(self, cdr: &[u8]) -> Option<Result<Incoming, DecodeError>> {
                match self {
                    $($(Self::$topic => Some(decode::<$type>(cdr).map(Incoming::$topic)),)?)*
                    _ => None,
                }
            }

            /// Tells `visitor` the type of the topic's message.
            #[cfg(feature = "ros")]
            pub fn visit<V, R>(self, visitor: &V) -> Option<R>
            where
                $($(V: super::table::Visit<$type, Incoming, R>,)?)*
            {
                match self {
                    $($(Self::$topic => visitor.visit(Incoming::$topic as fn($type) -> _),)?)*
                    _ => None,
                }
            }
        }

        impl Incoming {
            #[allow(unused_variables)]
            pub fn topic(&self) -> Topic {
                match self {
                    $($(Self::$topic($m) => Topic::$topic,)?)*
                }
            }

            pub(super) fn take(&self, state: &mut super::State, at: super::Arrival) -> super::Taken {
                match self {
                    $($(Self::$topic($m) => {
                        let ($state, $at) = (state, at);
                        $take
                    })?)*
                }
            }
        }

        /// Whether a later one of its kind replaces it on the way to the control thread. Any other queues.
        #[allow(unreachable_patterns, reason = "several topics give the same input")]
        pub fn keeps_latest(input: &Input) -> bool {
            match input {
                $($($kept => true,)?)*
                _ => false,
            }
        }
    };
}

pub(super) use topics;

#[cfg(feature = "ros")]
pub trait Visit<Message, Wrapped, Output> {
    fn visit(&self, wrap: fn(Message) -> Wrapped) -> Option<Output>;
}
