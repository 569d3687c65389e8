import type { Source } from "../api/types";
import { SourceItem } from "../sources/SourceItem";
import { isSameRepository, useSources } from "../sources/status";
import { Section } from "../ui/Page";
import { ConnectionItem, useConnections } from "./ConnectionItem";
import { words } from "./words";

/** On the page of a connection's source: the repository's other parts, and for its managers the connection. */
export function RestOfRepository({ source }: { source: Source }) {
  const others = useSources({ everyPart: true }).data?.filter(
    (each) => each.id !== source.id && isSameRepository(each, source),
  );
  const connection = useConnections().data?.find(({ id }) => id === source.connection_id);
  return (
    <>
      {others && others.length > 0 && (
        <Section title={words.parts}>
          <div className="card">
            {others.map((other) => (
              <SourceItem key={other.id} source={other} />
            ))}
          </div>
        </Section>
      )}
      {connection && (
        <Section title={words.connection}>
          <div className="card">
            <ConnectionItem connection={connection} />
          </div>
        </Section>
      )}
    </>
  );
}
