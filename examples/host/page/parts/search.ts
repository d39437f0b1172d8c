import { useMemo } from "preact/hooks";
import { KickoffError, type SavedPrompt, type SearchHit, SearchIndex } from "t3-kickoff/client";

/** The prompts that match, best first. A query that is too long to search matches none. */
export function useSearch(prompts: SavedPrompt[] | undefined, query: string, limit: number): SearchHit[] {
  const index = useMemo(() => new SearchIndex(prompts ?? []), [prompts]);
  return useMemo(() => {
    try {
      return index.search({ query, limit });
    } catch (error) {
      if (error instanceof KickoffError && error.code === "InvalidInput") return [];
      throw error;
    }
  }, [index, query, limit]);
}
