// What a CommonJS consumer may write, and what the types must refuse. It is compiled and not run.

import { type ErrorCode, Kickoff, KickoffError, prefill, type Strategy } from "t3-kickoff";

export async function use(kickoff: Kickoff, strategy: Strategy, error: unknown): Promise<unknown[]> {
  const warmed = await kickoff.warm({ project: "." });
  const { cwd, branch } = await kickoff.prepare({
    project: ".",
    draft: { strategy },
    onProgress: ({ stage }) => stage,
  });
  const time: number = (await kickoff.prompt()).updatedAtMs;
  const code: ErrorCode | undefined = error instanceof KickoffError ? error.code : undefined;

  // @ts-expect-error A state directory is required.
  Kickoff.open({});
  // @ts-expect-error A project is required.
  await kickoff.prepare();
  // @ts-expect-error The option is misspelt.
  await kickoff.prepare({ project: ".", threadID: "t1" });
  // @ts-expect-error This kind needs a ref.
  await kickoff.plan({ project: ".", draft: { strategy: { kind: "worktreeFromRef" } } });
  // @ts-expect-error Only a ready spare has a path.
  warmed.path;
  // @ts-expect-error A workspace may have no branch.
  branch.length;
  // @ts-expect-error A pure call is synchronous.
  prefill({ resolvedText: "", draft: "" }).then;
  return [cwd, time, code, warmed.kind === "ready" && warmed.path, strategy.kind === "worktreeFromRef" && strategy.ref];
}
