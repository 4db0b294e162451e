//! Finds JVMs among the system's processes, without attaching to any.

use itertools::Itertools;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::jvm::secrets::mask_options;
use crate::{Error, Result};

/// The launcher's options whose value is the next argument.
const WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path \
    --add-modules --limit-modules --add-opens --add-exports --add-reads --patch-module \
    --enable-native-access --source";

/// A JVM of the same user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// Its main class or jar and its arguments, with secrets masked.
    pub command: String,
}

impl Process {
    pub(crate) fn new(pid: u32, command: &str) -> Self {
        Self { pid, command: mask_options(command.trim()) }
    }

    /// Its main class or jar, without a package or folder.
    pub fn program(&self) -> &str {
        program_of(&self.command)
    }
}

pub(crate) fn program_of(command: &str) -> &str {
    // A source file is run by the compiler's launcher.
    let main =
        command.split(' ').find(|word| !word.contains("javac.launcher.")).unwrap_or_default();
    let main = main.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = [".jar", ".war", ".java"].iter().find_map(|ending| main.strip_suffix(ending));
    stem.unwrap_or_else(|| crate::store::simple_name(main))
}

/// The JVMs that `java` started.
pub(super) fn launched() -> Result<Vec<Process>> {
    let system = look_at(ProcessesToUpdate::All)?;
    let is_java = |process: &sysinfo::Process| {
        let name = process.exe().and_then(|path| path.file_stem());
        name.is_some_and(|name| name == "java" || name == "javaw")
    };
    let jvms = system.processes().values().filter(|it| is_java(it) && may_attach(&system, it));
    Ok(jvms
        .map(|it| Process::new(it.pid().as_u32(), &main_command(arguments(it).skip(1))))
        .collect())
}

/// Finds a program that has loaded a JVM by itself. Only Linux shows which programs have.
pub(super) fn embedding(pid: u32) -> Result<Process> {
    let system = look_at(ProcessesToUpdate::All)?;
    let refuse = |why| Error::External(format!("Process {pid} {why}."));
    let process = system.process(Pid::from_u32(pid)).ok_or_else(|| refuse("does not exist"))?;
    if !may_attach(&system, process) {
        return Err(refuse("is another user's, or has attaching turned off"));
    }
    let mapped = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    memchr::memmem::find(&mapped, b"/libjvm.so")
        .map(|_| Process::new(pid, &arguments(process).join(" ")))
        .ok_or_else(|| refuse("is not known to be a JVM, and attaching could end it"))
}

pub(crate) fn is_alive(pid: u32) -> Result<bool> {
    let pid = Pid::from_u32(pid);
    let system = look_at(ProcessesToUpdate::Some(&[pid]))?;
    Ok(system.process(pid).is_some_and(|it| it.status() != ProcessStatus::Zombie))
}

fn look_at(which: ProcessesToUpdate) -> Result<System> {
    let cannot = |error| Error::External(format!("Cannot list the processes: {error}."));
    let (mut system, always) = (System::new().map_err(cannot)?, UpdateKind::Always);
    let details = ProcessRefreshKind::nothing().without_tasks();
    let details = details.with_exe(always).with_cmd(always).with_user(always);
    system.refresh_processes_specifics(which, true, details);
    Ok(system)
}

fn may_attach(system: &System, process: &sysinfo::Process) -> bool {
    let own = system.process(Pid::from_u32(std::process::id()));
    own.is_some_and(|own| own.user_id() == process.user_id())
        && !arguments(process).contains("-XX:+DisableAttachMechanism")
}

fn arguments(process: &sysinfo::Process) -> impl Iterator<Item = &str> {
    process.cmd().iter().filter_map(|word| word.to_str())
}

/// What follows the JVM's own options.
fn main_command<'a>(mut arguments: impl Iterator<Item = &'a str>) -> String {
    while let Some(word) = arguments.next() {
        let module = word.strip_prefix("--module=");
        if module.is_some() || !word.starts_with(['-', '@']) {
            return [module.unwrap_or(word)].into_iter().chain(arguments).join(" ");
        } else if WITH_VALUE.split(' ').contains(&word) {
            arguments.next();
        }
    }
    String::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_among_the_arguments() {
        for (arguments, program) in [
            ("-Xmx1g -cp a.jar:b.jar com.acme.Main -p 80", "Main"),
            ("@options --add-opens a/b=c -jar /srv/shop-1.2.jar", "shop-1.2"),
            ("-p mods -m jdk.jcmd/sun.tools.jcmd.JCmd -l", "JCmd"),
            ("--module=shop/com.acme.Main run", "Main"),
            ("jdk.compiler/com.sun.tools.javac.launcher.Main a/Tool.java", "Tool"),
            ("-version", ""),
        ] {
            assert_eq!(program_of(&main_command(arguments.split(' '))), program);
        }
    }
}
