//! Where a rig comes from: a URDF, a xacro file, a rig file, or text from a topic.

use super::builtin::{self, HUMANOID};
use super::head_urdf::{HeadJoint, graft, head_urdf};
use super::recipe::Styles;
use super::{Recipe, Robot, joint_limits, srdf};
use crate::animation::Library;
use crate::mesh::MeshFinder;
use crate::yaml::{self, Both};
use crate::{urdf, xml};
use limber_core::error::under;
use limber_core::math::Vec3;
use limber_core::rig::description::Assets;
use limber_core::rig::options::{Direction, RigOptions};
use limber_core::rig::volume::Volume;
use limber_core::{Error, ErrorKind, Rig, retarget};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

/// The values of a rig file's `urdf` key that are not paths.
pub const BUILTIN: &str = "builtin";
const FROM_TOPIC: &str = "robot_description";

/// The keys of a rig file that say where the links and joints come from.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    #[serde(rename = "version")]
    _version: yaml::Version,
    pub urdf: Option<String>,
    pub xacro_args: BTreeMap<String, String>,
    /// The joints of a head that has no URDF, or that its URDF lacks.
    pub head: Option<Vec<HeadJoint>>,
    pub joint_limits: Option<String>,
    pub srdf: Option<String>,
}

/// A robot's files, read but not yet made into a rig.
#[derive(Debug, Default)]
pub struct RigSource {
    pub(super) origin: Origin,
    pub(super) options: RigOptions,
    /// The rig file's path and text; both empty for a bare URDF.
    path: PathBuf,
    text: String,
    /// The URDF's path, where it is a file, and its text, unless that comes from the topic.
    pub(super) urdf_path: Option<PathBuf>,
    urdf: Option<String>,
}

impl RigSource {
    /// Reads a URDF, a xacro file or a rig file, told apart by their content. Where no file has
    /// that name, `builtin` is the built-in humanoid.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if path == Path::new(BUILTIN) && !path.exists() {
            return Ok(Self { urdf: Some(HUMANOID.into()), ..Self::default() });
        }
        let text = yaml::read_text(path)?;

        let is_xml = path.extension().is_some_and(|end| end == "urdf" || end == "xacro");
        if text.trim_start().starts_with('<') || is_xml {
            let urdf = Some(expand(path, text, &BTreeMap::new())?);
            return Ok(Self { urdf_path: Some(path.into()), urdf, ..Self::default() });
        }
        Self::from_rig_file(text, path)
    }

    fn parse(text: String, path: &Path) -> Result<Self, Error> {
        let Both(origin, options) = yaml::parse(&text, &path.display().to_string())?;
        let mut source = Self { origin, options, path: path.into(), text, ..Self::default() };
        if source.origin.urdf.is_none() {
            source.options.forward.get_or_insert(Direction(Vec3::x()));
            source.options.up.get_or_insert(Direction(Vec3::z()));
            source.options.neutral.get_or_insert_default();
        }
        Ok(source)
    }

    /// Paths in `text` are relative to the folder of `path`.
    pub fn from_rig_file(text: String, path: &Path) -> Result<Self, Error> {
        let mut source = Self::parse(text, path)?;
        source.urdf = match (source.origin.urdf.as_deref(), &source.origin.head) {
            (Some(BUILTIN), _) => Some(HUMANOID.into()),
            (Some(FROM_TOPIC), _) => None,
            (Some(name), _) => {
                let path = source.resolve(name);
                let text = yaml::read_text(&path)
                    .map_err(|error| source.blame(Error::about("urdf", error.to_string())))?;
                let urdf = expand(&path, text, &source.origin.xacro_args)?;
                source.urdf_path = Some(path);
                Some(urdf)
            }
            (None, Some(joints)) => Some(head_urdf(joints).map_err(|fault| source.blame(fault))?),
            _ => {
                let message = format!(
                    "a rig file needs either `urdf` (a path, `{BUILTIN}` or `{FROM_TOPIC}`) or \
                     `head` (a list of joints)"
                );
                return Err(source.blame(Error::about("urdf", message)));
            }
        };
        Ok(source)
    }

    /// Whether the rig file says `urdf: robot_description`, so that [`Self::build_with`] is needed.
    pub fn needs_description(&self) -> bool {
        self.urdf.is_none()
    }

    pub fn build(&self) -> Result<Robot, Error> {
        let urdf = self.urdf.as_ref().ok_or_else(|| {
            let message = "its URDF comes from the `robot_description` topic, which is not \
                           available here; name the URDF's file instead";
            self.blame(Error::about("urdf", message))
        })?;
        self.build_with(urdf)
    }

    /// As if the rig file said `gait: {balance: true}`. The robot's recipe does not say so.
    pub fn balanced(mut self) -> Self {
        self.options.gait.balance = true;
        self
    }

    /// The rig that the rig file makes of the URDF `text`.
    pub fn build_with(&self, text: &str) -> Result<Robot, Error> {
        let limits =
            self.origin.joint_limits.as_ref().map(|name| yaml::read_text(&self.resolve(name)));
        let srdf = self.origin.srdf.as_ref().map(|name| yaml::read_text(&self.resolve(name)));
        let unread = |error: Error| self.blame(Error::about("srdf", error.to_string()));
        let (limits, srdf) = (limits.transpose()?, srdf.transpose().map_err(unread)?);
        let robot = self.assemble(text, limits, self.meshes(), srdf, None)?;
        let styles = self.styles(&robot.rig).map_err(|error| self.blame(error))?;
        Ok(robot.styled(styles))
    }

    /// `None` if the rig file names no animation.
    fn styles(&self, rig: &Arc<Rig>) -> Result<Option<Styles>, Error> {
        let mut library = Library::default();
        let mut load = |file: &str, clip: Option<&str>| {
            library.clip(&self.resolve(file), clip).map_err(|error| Error::about(file, error))
        };
        let settings = retarget::restyle(rig, &mut load)?;
        Ok((!library.files.is_empty()).then(|| Styles::of(settings)))
    }

    /// With this file in place of any that the rig file names.
    pub fn with_joint_limits(mut self, path: &Path) -> std::io::Result<Self> {
        self.origin.joint_limits = Some(std::path::absolute(path)?.to_string_lossy().into());
        Ok(self)
    }

    /// The files that it is made from, but for meshes and xacro's includes.
    pub fn files(&self) -> Vec<PathBuf> {
        let [limits, srdf] = [&self.origin.joint_limits, &self.origin.srdf]
            .map(|name| name.as_ref().map(|name| self.resolve(name)));
        [Some(self.path.clone()), self.urdf_path.clone(), limits, srdf]
            .into_iter()
            .flatten()
            .chain(retarget::files(&self.options).map(|file| self.resolve(file)))
            .collect()
    }

    /// Finds the meshes that its URDF names.
    pub fn meshes(&self) -> MeshFinder {
        MeshFinder::around(self.urdf_path.as_deref().and_then(Path::parent))
    }

    /// Whatever is read from a file must come through the arguments, to be kept in the [`Recipe`].
    fn assemble(
        &self,
        text: &str,
        joint_limits: Option<String>,
        meshes: MeshFinder,
        srdf: Option<String>,
        volume: Option<&Volume>,
    ) -> Result<Robot, Error> {
        let mut description = urdf::parse(text).map_err(|error| self.blame(error))?;
        urdf::forget_unset_ranges(&mut description);
        if let (Some(_), Some(joints)) = (&self.origin.urdf, &self.origin.head) {
            graft(&mut description, joints).map_err(|error| self.blame(error))?;
        }
        let mut warning = None;
        if let Some((name, text)) = self.origin.joint_limits.as_ref().zip(joint_limits.as_ref()) {
            warning = joint_limits::apply(&mut description, text, &self.resolve(name))?;
        }
        let srdf = self.origin.srdf.as_ref().zip(srdf);
        let srdf = srdf.map(|(name, text)| srdf::parse(&text, &self.resolve(name), &description));
        let srdf = srdf.transpose()?.unwrap_or_default();
        let is_as_written = joint_limits.is_none() && srdf.exempt.is_empty();
        let usual = is_as_written.then(|| builtin::volume(text, &self.options)).flatten();
        let assets = Assets {
            vertices: &|uri| meshes.vertices(uri),
            surfaces: &|uri| meshes.read(uri),
            exempt: &srdf.exempt,
            stored: volume.or(usual.as_ref()),
        };
        let rig = Rig::with_assets(description, &self.options, assets);
        let mut rig = rig.map_err(|error| self.blame(error))?;
        rig.warnings.extend(warning.into_iter().chain(srdf.warning));
        let needs_files = meshes.has_read.get() || !srdf.exempt.is_empty() || volume.is_some();
        let volume = needs_files.then(|| rig.volume.clone());
        let recipe = Recipe::new(&self.text, joint_limits, meshes, volume);
        Ok(Robot { rig: rig.into(), urdf: text.into(), recipe })
    }

    pub(super) fn resolve(&self, name: &str) -> PathBuf {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        crate::mesh::locate(name, Some(folder)).unwrap_or_else(|| folder.join(name))
    }

    /// Puts the file before an error, and the line where that is known.
    fn blame(&self, error: Error) -> Error {
        if error.kind == ErrorKind::Description {
            let file = self.urdf_path.as_ref().or(self.origin.head.as_ref().map(|_| &self.path));
            return under(file.map_or("the URDF".into(), |path| path.display().to_string()))(error);
        }
        let file = if self.text.is_empty() { self.urdf_path.as_ref() } else { None };
        yaml::place(&self.text, &file.unwrap_or(&self.path).display().to_string(), error)
    }
}

impl Robot {
    /// Reads a URDF, a xacro file or a YAML rig file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        RigSource::open(path.as_ref())?.build()
    }

    /// From the text of a URDF. Meshes are found only in a sourced ROS workspace.
    pub fn from_urdf(text: &str) -> Result<Self, Error> {
        RigSource::default().build_with(text)
    }

    /// Reads no file and runs no program.
    pub fn from_recipe(urdf: &str, recipe: &Recipe) -> Result<Self, Error> {
        let build = |rig_file: &str, joint_limits| {
            let source = match rig_file {
                "" => RigSource::default(),
                _ => RigSource::parse(rig_file.into(), Path::new("the recorded rig file"))?,
            };
            let robot =
                source.assemble(urdf, joint_limits, recipe.meshes(), None, recipe.volume.as_ref());
            robot.map(|robot| robot.styled(recipe.styles.clone()))
        };
        // Version 0.1 read every no-break space in YAML as a space, and recorded it as it was.
        let plain = |text: &str| text.replace('\u{a0}', " ");
        build(&recipe.rig_file, recipe.joint_limits.clone())
            .or_else(|_| build(&plain(&recipe.rig_file), recipe.joint_limits.as_deref().map(plain)))
    }

    fn styled(mut self, styles: Option<Styles>) -> Self {
        if let Some(styles) = styles {
            styles.clone().apply(&mut Arc::make_mut(&mut self.rig).settings);
            self.recipe.styles = Some(styles);
        }
        self
    }

    /// The built-in humanoid.
    pub fn builtin() -> Self {
        Self::from_urdf(HUMANOID).expect("the built-in URDF is valid")
    }
}

/// Expanded files often keep the namespace, and sometimes a call to a macro that nothing defines.
fn needs_xacro(text: &str) -> bool {
    let expands = |node: xml::Node| {
        let tag = node.name();
        let substitutes = |value: &str| value.contains("${") || value.contains("$(");
        node.prefix().contains("xacro")
            && ["include", "macro", "property", "arg", "if", "unless"].contains(&tag)
            || ["origin", "limit", "axis", "link", "joint"].contains(&tag)
                && node.values().any(substitutes)
    };
    xml::parse(text).is_ok_and(|document| document.root().descendants().any(expands))
}

/// Runs `xacro` on the file, if its text has anything to expand.
fn expand(path: &Path, text: String, args: &BTreeMap<String, String>) -> Result<String, Error> {
    if !needs_xacro(&text) {
        return Ok(text);
    }
    let name = path.display();
    let unstarted = |error: std::io::Error| {
        Error::from(format!(
            "{name} is a xacro file, and the `xacro` program did not start ({error}); \
             source your ROS 2 workspace, or run `pip install xacro`"
        ))
    };
    let mut xacro = Command::new("xacro")
        .arg(std::path::absolute(path).unwrap_or(path.into()))
        .args(args.iter().map(|(key, value)| format!("{key}:={value}")))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(unstarted)?;
    // Past the limit a pipe is closed, which ends the program.
    let (stdout, stderr) = xacro.stdout.take().zip(xacro.stderr.take()).expect("both are piped");
    let (urdf, complaint) = std::thread::scope(|scope| {
        let complaint = scope.spawn(|| yaml::take_text(stderr).unwrap_or_default());
        (yaml::take_text(stdout), complaint.join().unwrap_or_default())
    });
    let status = xacro.wait().map_err(unstarted)?;
    let urdf = urdf.map_err(|reason| Error::from(format!("{name}, once expanded: {reason}")))?;
    if !status.success() {
        return Err(Error::from(format!(
            "xacro could not expand {name}; source the workspace that has its packages, and give \
             any arguments under `xacro_args` in a rig file. It said:\n{}",
            complaint.trim_end()
        )));
    }
    Ok(urdf)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_rig_file_that_is_indented_with_no_break_spaces_still_builds() {
        let text =
            "head: [{name: pan, axis: +z, range: [-1, 1]}]\nlimits:\n\u{a0}pan: {upper: 0.5}";
        let refusal = RigSource::from_rig_file(text.into(), Path::new("a.yaml")).unwrap_err();
        assert!(refusal.to_string().starts_with("a.yaml:3: this line has a no-break"));
        let plain = RigSource::from_rig_file(text.replace('\u{a0}', " "), Path::new("a.yaml"));
        let recipe = serde_json::json!({"rig_file": text, "joint_limits": null, "meshes": {}});
        let recipe: Recipe = serde_json::from_value(recipe).unwrap();
        let rig = Robot::from_recipe(&plain.unwrap().build().unwrap().urdf, &recipe).unwrap();
        assert_eq!(rig.joints[0].limits.upper, 0.5);
    }
}
