//! A subscription that adapts to its publishers, because in ROS 2 a mismatch is silent.

use super::{Result, Shared, explain};
use itertools::Itertools;
use rclrs::{DynamicMessage, IntoPrimitiveOptions, MessageIDL, MessageInfo, Node, RclrsError};
use rclrs::{QoSDurabilityPolicy, QoSProfile, QoSReliabilityPolicy, RmwMessageIDL, Worker};
use std::any::Any;
use std::sync::Arc;

/// Takes a topic's name. Gives a subscription, and the topic after remapping.
type Subscribe = Box<dyn Fn(&str, QoSProfile) -> Result<(Box<dyn Any>, String), RclrsError>>;

/// One type that a topic may have, and what is done with its messages.
pub struct Reader(&'static str, Subscribe);

impl Reader {
    pub fn new<T: MessageIDL>(
        worker: &Worker<Arc<Shared>>,
        handle: impl Fn(&Shared, T, MessageInfo) + Clone + Send + Sync + 'static,
    ) -> Self {
        let worker = worker.clone();
        let callback = move |shared: &mut Arc<Shared>, message: T, info: MessageInfo| {
            handle(shared, message, info);
        };
        let subscribe: Subscribe = Box::new(move |name, qos| {
            let subscription =
                worker.create_subscription::<T, _>(name.qos(qos), callback.clone())?;
            let topic = subscription.topic_name();
            Ok((Box::new(subscription), topic))
        });
        Self(<T::RmwMsg as RmwMessageIDL>::TYPE_NAME, subscribe)
    }

    /// For a type whose package need not be there when limber is built.
    pub fn dynamic(
        worker: &Worker<Arc<Shared>>,
        type_name: &'static str,
        handle: fn(&Shared, &DynamicMessage),
    ) -> Self {
        let worker = worker.clone();
        let subscribe: Subscribe = Box::new(move |name, qos| {
            let callback = move |shared: &mut Arc<Shared>, message, _| handle(shared, &message);
            let subscription = worker.create_dynamic_subscription(
                type_name.try_into()?,
                name.qos(qos),
                callback,
            )?;
            let topic = subscription.topic_name();
            Ok((Box::new(subscription), topic))
        });
        Self(type_name, subscribe)
    }
}

/// What a subscription asks for.
#[derive(Clone, Copy)]
pub struct QosRequest {
    pub qos: QoSProfile,
    /// Also takes the message that a latching publisher sent before we met it.
    pub takes_latched: bool,
}

pub struct Inlet {
    pub name: &'static str,
    /// After remapping.
    pub topic: String,
    /// Publishers of the right type.
    pub publishers: usize,
    /// Describes a publisher that cannot be heard.
    pub problem: Option<String>,
    /// What is subscribed to, before remapping.
    source: String,
    request: QosRequest,
    /// A process can read a topic as only one type at a time, which is the first's.
    readers: Vec<Reader>,
    subscription: Option<(Box<dyn Any>, QoSProfile)>,
}

impl Inlet {
    pub fn new<T: MessageIDL>(
        worker: &Worker<Arc<Shared>>,
        name: &'static str,
        request: QosRequest,
        handle: impl Fn(&Shared, T, MessageInfo) + Clone + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::with((name, name), request, Reader::new(worker, handle))
    }

    /// `source` is the topic, where `name` stands for many.
    pub fn with(
        (name, source): (&'static str, &str),
        request: QosRequest,
        reader: Reader,
    ) -> Result<Self> {
        let (subscription, topic) = reader.1(source, request.qos)
            .map_err(|error| format!("cannot subscribe to {source}: {}", explain(&error)))?;
        let (source, subscription) = (source.to_owned(), Some((subscription, request.qos)));
        Ok(Self {
            name,
            topic,
            publishers: 0,
            problem: None,
            source,
            request,
            readers: vec![reader],
            subscription,
        })
    }

    /// It changes to that type when only that is published.
    pub fn or(mut self, reader: Reader) -> Self {
        self.readers.push(reader);
        self
    }

    pub fn follow_publishers(&mut self, node: &Node) {
        let topic = &self.topic;
        let Ok(publishers) = node.get_publishers_info_by_topic(topic) else { return };
        let is_published = |reader: &Reader| publishers.iter().any(|it| it.topic_type == reader.0);
        if let Some(place @ 1..) = self.readers.iter().position(is_published) {
            self.readers.swap(0, place);
            self.subscription = None;
        }
        let Reader(type_name, subscribe) = &self.readers[0];
        let (usable, others): (Vec<_>, Vec<_>) =
            publishers.into_iter().partition(|publisher| publisher.topic_type == *type_name);
        self.publishers = usable.len();
        self.problem = others.first().map(|other| {
            let (sent, wanted) =
                (&other.topic_type, self.readers.iter().map(|it| it.0).join(" or else "));
            format!("{topic} has a publisher of {sent}, but limber reads {wanted}")
        });

        let offers: Vec<_> = usable.iter().map(|publisher| publisher.qos_profile).collect();
        let qos = self.request.matching(&offers);
        if !offers.is_empty() && self.subscription.as_ref().is_none_or(|it| it.1 != qos) {
            // The old one goes first, or both would deliver the same hit.
            self.subscription = None;
            match subscribe(&self.source, qos) {
                Ok((subscription, _)) => self.subscription = Some((subscription, qos)),
                Err(error) => self.problem = Some(format!("{}: {}", self.name, explain(&error))),
            }
        }
    }
}

pub fn publishers(inlets: &[Inlet], name: &str) -> usize {
    inlets.iter().find(|inlet| inlet.name == name).map_or(0, |inlet| inlet.publishers)
}

impl QosRequest {
    /// As near to the request as lets every one of these publishers be heard.
    fn matching(&self, offers: &[QoSProfile]) -> QoSProfile {
        let latches = |offer: &QoSProfile| offer.durability == QoSDurabilityPolicy::TransientLocal;
        if offers.iter().any(|offer| offer.reliability == QoSReliabilityPolicy::BestEffort) {
            self.qos.best_effort()
        } else if self.takes_latched && offers.iter().all(latches) {
            self.qos.reliable().transient_local()
        } else {
            self.qos
        }
    }
}
