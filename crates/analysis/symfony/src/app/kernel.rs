//! Which files of `config/` the kernel reads.

use std::sync::Arc;

use php::{CallRef, ClassRef};
use source::File;
use syntax::value::{Node, Value};

use super::App;

const STOCK_ENDINGS: &str = "{php,yaml}";
const ALL_ENDINGS: &str = "{php,xml,yaml,yml}";

impl<'a> App<'a> {
    pub fn kernel(&self) -> Option<ClassRef<'a>> {
        let file = self.files.get(&self.path("src/Kernel.php"))?;
        ClassRef::named_in(file).next()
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

    /// What the kernel imports by calls on its parameters of these classes.
    pub fn kernel_imports(&self, receivers: &[&str]) -> Vec<Arc<File>> {
        let Some(file) = self.kernel().map(ClassRef::file) else { return Vec::new() };
        let mut imported = Vec::new();
        for call in CallRef::methods_in(file, &["import", "load"]) {
            if self.is_on(call, receivers) {
                let pattern = self.import_pattern(call.arguments().argument(0, "resource"));
                let mut candidates = ["src", "", "config"].iter().map(|folder| self.glob(&self.path(folder), &pattern));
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
