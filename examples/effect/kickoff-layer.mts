// Kickoff as a service of Effect 4. Copy this file into the host.

import { Cause, Context, Data, Effect, Exit, Layer, Queue, Stream } from "effect";
import {
  type ErrorData,
  Kickoff,
  KickoffError,
  type OpenOptions,
  type Progress,
  type Turn,
  type TurnOptions,
} from "t3-kickoff";

/** A failure of Kickoff, with its `code` and `choices`. Anything else that is thrown is a defect. */
export class KickoffFailure extends Data.TaggedError("KickoffFailure")<ErrorData> {}

export class KickoffService extends Context.Service<KickoffService, Kickoff>()("KickoffService") {}

/** Opens Kickoff, and closes it with the layer's scope. */
export const layer = (options: OpenOptions): Layer.Layer<KickoffService> =>
  Layer.effect(
    KickoffService,
    Effect.acquireRelease(
      Effect.sync(() => Kickoff.open(options)),
      (kickoff) => Effect.promise(() => kickoff.close()),
    ),
  );

/**
 * Makes one call. Interruption aborts `signal`, and then waits until the call has ended its processes and cleaned up,
 * which `Effect.tryPromise` would not.
 */
export const call = <A,>(
  run: (kickoff: Kickoff, signal: AbortSignal) => Promise<A>,
): Effect.Effect<A, KickoffFailure, KickoffService> =>
  KickoffService.use((kickoff) =>
    Effect.callback<A, KickoffFailure>((resume, signal) => {
      const ended = run(kickoff, signal).then(
        (value) => resume(Effect.succeed(value)),
        (error) =>
          resume(error instanceof KickoffError ? Effect.fail(new KickoffFailure(error.toJSON())) : Effect.die(error)),
      );
      return Effect.promise(() => ended);
    }),
  );

/** Runs `agent` as one turn. If it fails or is interrupted, so has the turn, and the hold ends all the same. */
export const turn = <A, E, R>(
  options: Omit<TurnOptions, "signal">,
  agent: (turn: Turn) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | KickoffFailure, R | KickoffService> =>
  call((kickoff, signal) => kickoff.beginTurn({ ...options, signal })).pipe(
    Effect.flatMap(agent),
    // This also covers an interruption that comes just as the turn has begun.
    Effect.onExit((exit) => {
      const outcome = Exit.isSuccess(exit) ? "completed" : "failed";
      return call((kickoff) => kickoff.endTurn({ threadId: options.threadId, outcome }));
    }),
  );

/** A thread's progress, from the start of its latest preparation to the end of that. */
export const progress = (threadId: string): Stream.Stream<Progress, KickoffFailure, KickoffService> =>
  Stream.callback<Progress, KickoffFailure, KickoffService>((queue) =>
    KickoffService.use((kickoff) =>
      Effect.acquireRelease(
        Effect.sync(() =>
          kickoff.watchProgress({
            threadId,
            onProgress: (event) => Queue.offerUnsafe(queue, event),
            onEnd: ({ error }) =>
              error
                ? Queue.failCauseUnsafe(queue, Cause.fail(new KickoffFailure(error.toJSON())))
                : Queue.endUnsafe(queue),
          }),
        ),
        (stop) => Effect.sync(stop),
      ),
    ),
  );
