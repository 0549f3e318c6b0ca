//! The kernel, with the bundles that it registers and the configuration that it reads.

use std::sync::Arc;

use php::{CallRef, ClassRef};
use source::File;
use syntax::paths;
use syntax::php::CallKind;
use syntax::value::{Node, Value};

use super::{App, Fit};

/// Before Symfony 4 an application had its kernel, `config` and `Resources` in `app/`, and many still do.
pub const APP_KERNEL: &str = "app/AppKernel.php";
const KERNEL_FILES: [&str; 3] = ["src/Kernel.php", APP_KERNEL, "src/AppKernel.php"];
const STOCK_ENDINGS: &str = "{php,yaml}";
const ALL_ENDINGS: &str = "{php,xml,yaml,yml}";

impl<'a> App<'a> {
    pub fn kernel(&self) -> Option<ClassRef<'a>> {
        let file = KERNEL_FILES.iter().find_map(|path| self.files.get(&self.path(path)))?;
        ClassRef::named_in(file).next()
    }

    /// The folder `app/Resources`, if the application has the layout of `AppKernel`.
    pub fn older_resources(&self) -> Option<String> {
        self.files.is_listed(&self.path(APP_KERNEL)).then(|| self.path("app/Resources"))
    }

    /// The classes that `registerBundles` makes, in whichever environment.
    pub(super) fn bundles_of_kernel(&self) -> Vec<&'a str> {
        let Some(method) = self.kernel().and_then(|kernel| kernel.member("registerBundles")) else { return Vec::new() };
        let made = CallRef::all_in(method.file()).filter(|call| call.kind() == CallKind::New);
        made.filter(|call| method.get().declaration.has(call.span()))
            .filter_map(|call| call.receiver().text())
            .collect()
    }

    /// Those of `config/PATTERN.*` that are read. A kernel that has one of `methods` may read any format.
    pub fn config_files(&self, pattern: &str, methods: &[&str]) -> Vec<Arc<File>> {
        let is_custom = self.kernel().is_some_and(|kernel| {
            let lineage = self.lineage(kernel.name());
            let mut declarations = methods.iter().flat_map(|method| lineage.declarations(method));
            declarations.any(|method| !method.class.name().starts_with("Symfony\\"))
        });
        let endings = if is_custom { ALL_ENDINGS } else { STOCK_ENDINGS };
        self.glob(&self.path("config"), &format!("{pattern}.{endings}"))
    }

    /// What the kernel imports by calls on objects of these classes, or on untyped ones in these methods.
    pub fn kernel_imports(&self, receivers: &[&str], methods: &[&str]) -> Vec<Arc<File>> {
        let Some(kernel) = self.kernel() else { return Vec::new() };
        let file = kernel.file();
        let mut imported = Vec::new();
        for call in CallRef::methods_in(file, &["import", "load"]) {
            let is_in_method = methods
                .iter()
                .filter_map(|name| kernel.member(name))
                .any(|method| method.get().declaration.has(call.span()));
            if self.receiver_fit(call, receivers) >= if is_in_method { Fit::Uncertain } else { Fit::Certain } {
                let pattern = self.import_pattern(call.arguments().argument(0, "resource"));
                let folders = [paths::folder_of(&file.path).to_owned(), self.path(""), self.path("config")];
                let mut candidates = folders.iter().map(|folder| self.glob(folder, &pattern));
                imported.extend(candidates.find(|files| !pattern.is_empty() && !files.is_empty()).unwrap_or_default());
            }
        }
        imported
    }

    /// In `$projectDir.'/config/'.$this->environment.'/*.yaml'`, what is computed is a folder and then the environment.
    fn import_pattern(&self, resource: &Node) -> String {
        let mut pattern = String::new();
        let mut is_below_folder = false;
        for (position, part) in concatenated(resource).into_iter().enumerate() {
            match self.evaluate(part).text() {
                Some(text) => pattern += text,
                None if position == 0 => is_below_folder = true,
                None => pattern += &self.env,
            }
        }
        if is_below_folder { pattern.trim_start_matches('/').to_owned() } else { pattern }
    }
}

fn concatenated(node: &Node) -> Vec<&Node> {
    match &node.value {
        Value::Concat(parts) => parts.iter().flat_map(concatenated).collect(),
        _ => vec![node],
    }
}
