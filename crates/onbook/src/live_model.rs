//! The configured model, for `onbook test --live`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use onbook_flow::model::{Respond, Response, Understand, Understanding};
use onbook_lang::{Diagnostic, Diagnostics};
use onbook_runtime::{Models, Workspace};
use onbook_verify::Model;
use tokio::runtime::{Builder, Runtime};

use crate::progress;

/// The agents of a workspace share its models, so that an embedded one is loaded once.
#[derive(Default)]
pub struct LiveModels(RefCell<HashMap<PathBuf, LiveModel>>);

#[derive(Clone)]
struct LiveModel(Rc<(Models, Runtime)>);

impl LiveModels {
    pub fn of(&self, agent: &Path) -> Result<Box<dyn Model>, Diagnostics> {
        let workspace = Workspace::find(agent)?;
        if let Some(model) = self.0.borrow().get(&workspace.root) {
            return Ok(Box::new(model.clone()));
        }
        let fault = |cause: String| Diagnostic::error(agent, cause);
        let models = Models::new(&workspace, progress::show());
        models.check().map_err(|error| fault(error.to_string()))?;
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(|it| fault(it.to_string()))?;
        let model = LiveModel(Rc::new((models, runtime)));
        self.0.borrow_mut().insert(workspace.root.clone(), model.clone());
        Ok(Box::new(model))
    }
}

impl Model for LiveModel {
    fn understand(&self, request: &Understand) -> Result<Understanding, String> {
        let (models, runtime) = &*self.0;
        runtime.block_on(async {
            let model = models.understanding().map_err(|error| error.to_string())?;
            model.understand(request).await.map_err(|error| error.to_string())
        })
    }

    fn respond(&self, request: &Respond) -> Result<Response, String> {
        let (models, runtime) = &*self.0;
        runtime.block_on(async {
            let model = models.responding().map_err(|error| error.to_string())?;
            model.respond(request, &|_| {}).await.map_err(|error| error.to_string())
        })
    }
}
