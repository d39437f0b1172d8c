//! `kickoff plan`.

use kickoff::{Result, protocol::Plan};

use crate::{invocation::Invocation, list::label, output::Answer, start::Options};

pub fn run(options: Options, invocation: &Invocation) -> Result<Answer> {
    let asked = options.read(invocation)?;
    let existing = asked.existing(invocation);
    let request = match asked.name.filter(|_| existing.is_none()) {
        Some(name) => asked.request.branch(name),
        None => asked.request,
    };
    Answer::new(&invocation.kickoff.plan(&request)?, |plan| match existing {
        Some(workspace) => {
            format!("{} exists, and would be resumed in {}.", label(&workspace), workspace.cwd.display())
        }
        None => describe(plan),
    })
}

fn describe(plan: &Plan) -> String {
    let warnings = plan.warnings.iter().map(|warning| format!("\nWarning: {}", warning.message));
    let blockers = plan.blockers.iter().map(|blocker| format!("\nBlocked ({}): {}", blocker.code, blocker.message));
    format!("{}  ({}){}", plan.label, plan.source, warnings.chain(blockers).collect::<String>())
}
