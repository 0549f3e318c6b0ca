//! The projects on which queries are timed.

use std::path::Path;

use crate::fixture::{GREET, GREETER};

const REQUEST: &str = "src/Component/HttpFoundation/Request.php";

pub struct Tree<'a> {
    pub title: &'static str,
    pub root: &'a Path,
    pub is_large: bool,
    pub method: Symbol,
    pub much_used_class: Symbol,
    /// What a search with no path looks for.
    pub searched_class: &'static str,
}

pub struct Symbol {
    name_path: &'static str,
    file: &'static str,
}

impl<'a> Tree<'a> {
    pub fn fixture(root: &'a Path) -> Self {
        Self {
            title: "fixture",
            root,
            is_large: false,
            method: Symbol { name_path: GREET, file: GREETER },
            much_used_class: Symbol { name_path: "Greeter", file: GREETER },
            searched_class: "LabController",
        }
    }

    pub fn large(root: &'a Path) -> Self {
        Self {
            title: "large tree",
            root,
            is_large: true,
            method: Symbol { name_path: "Request/getPathInfo", file: REQUEST },
            much_used_class: Symbol { name_path: "Request", file: REQUEST },
            searched_class: "RouterListener",
        }
    }

    /// An expression for the list of symbols that the search finds.
    pub fn search_expression(&self) -> String {
        const LSP_CLASS_KIND: u8 = 5;
        format!("s.lsp.find_symbol({:?}, include_kinds=[{LSP_CLASS_KIND}]).symbols", self.searched_class)
    }
}

impl Symbol {
    /// A cell whose value has `PATH:LINE` for each reference, a line each.
    pub fn references_cell(&self) -> String {
        let references = format!("s.lsp.find_referencing_symbols({:?}, {:?}).references", self.name_path, self.file);
        format!("[f'{{r.symbol.relative_path}}:{{r.line}}' for r in {references}]")
    }
}
