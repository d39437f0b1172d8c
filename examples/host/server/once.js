// A write whose answer was lost is sent again. This makes it take effect once.

const REMEMBERED_ANSWERS = 200;

/**
 * Answers a request whose `Idempotency-Key` was seen before as it answered the first.
 * @returns {import("hono").MiddlewareHandler}
 */
export function oncePerKey() {
  /** @type {Map<string, Promise<{ body: string, init: ResponseInit }>>} */
  const answers = new Map();

  return async (context, next) => {
    const key = context.req.header("idempotency-key");
    if (!key) return next();
    const run = async () => {
      await next();
      const { status, headers } = context.res;
      return { body: await context.res.clone().text(), init: { status, headers } };
    };
    const answer = answers.get(key) ?? run();
    answers.set(key, answer);
    if (answers.size > REMEMBERED_ANSWERS) answers.delete([...answers.keys()][0]);
    const { body, init } = await answer;
    // Bad input changes nothing, and it is also what a body that broke off looks like. So its key stays free.
    if (init.status === 400) answers.delete(key);
    return new Response(body, init);
  };
}
