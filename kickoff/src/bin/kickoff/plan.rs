//! `kickoff plan`.

use kickoff::{
    Result,
    protocol::{Plan, PlannedStep, Strategy},
    settings::Source,
};

use crate::{
    approve::describe_item,
    describe_workspace::describe_warnings,
    invocation::Invocation,
    list::label,
    output::{Answer, one_line, quoted},
    start::Options,
};

const COPIES_NAMED: usize = 20;

pub fn run(options: Options, invocation: &Invocation) -> Result<Answer> {
    let asked = options.read(invocation)?;
    let existing = asked.existing(invocation);
    let strategy = asked.request.draft.as_ref().and_then(|draft| draft.strategy.as_ref());
    let on_a_branch = matches!(strategy, Some(Strategy::ExistingBranch { .. }));
    let request = match asked.name.filter(|_| existing.is_none() && !on_a_branch) {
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
    let mut lines = vec![plan.label.clone()];
    // The default needs no explanation, and a person knows their own options.
    if !matches!(plan.source, Source::Default | Source::Draft) {
        lines.push(format!("Chosen by `workspaceStrategy` ({})", plan.source));
    }
    if plan.isolated && plan.sha.is_some() {
        lines.extend(plan.setup.iter().map(describe_step));
        lines.extend((plan.setup.is_empty() && plan.blockers.is_empty()).then(|| "Setup:  none".to_owned()));
        if !plan.copies.is_empty() {
            let named: Vec<_> = plan.copies.iter().take(COPIES_NAMED).map(|path| one_line(path)).collect();
            let more = if plan.copies.len() > COPIES_NAMED { ", and more, which --json names" } else { "" };
            lines.push(format!("Copies: {}{more}", named.join(", ")));
        }
        lines.push(format!("Spare:  {}", if plan.spare_ready { "ready" } else { "none is ready" }));
    }
    lines.extend(plan.suggestions.iter().map(|item| format!("Suggested: {}", describe_item(item))));
    lines.extend(describe_warnings(&plan.warnings));
    lines.extend(plan.blockers.iter().map(|blocker| format!("Blocked ({}): {}", blocker.code, blocker.message)));
    lines.join("\n")
}

fn describe_step(step: &PlannedStep) -> String {
    let ahead = match &step.ahead {
        Some(ahead) if *ahead == step.command => ", run ahead in the spare",
        Some(_) => ", with its install run ahead in the spare",
        None => "",
    };
    let background = if step.is_async { ", not waited for" } else { "" };
    format!("Setup:  {}{ahead}{background}\n{}", one_line(&step.name), quoted(&step.command))
}
