-- The edges out of the evaluated files: their outline, and their pending edges whose target exists.
-- The names in capitals after a dollar sign are those of model.links.Link.
WITH
own AS MATERIALIZED (
    SELECT id, parent, shape, line FROM symbols
    WHERE id BETWEEN $low AND $high AND (id >> $SLOT_BITS) IN ($files)
),
-- One edge for a pair: the first call that is made, else the first mention, else an implicit one.
-- Of imports, the one that runs soonest.
firsts AS (
    SELECT src, dst, min(
        (CASE WHEN link IN ($IMPLICIT, $PASSED) OR link >= $DEFERRED_IMPORT
            THEN link + 2 * (link = $IMPLICIT)::INT ELSE 0 END::BIGINT << 48)
        + (line::BIGINT << 8) + link
    ) AS first
    FROM links
    WHERE src BETWEEN $low AND $high AND (src != dst OR link < $PASSED)
    GROUP BY src, dst, CASE WHEN link >= $DEFERRED_IMPORT
            THEN $IMPORT ELSE greatest(link, $PASSED) END
),
bound AS (
    -- Shapes: 1 function, 2 member, 3 class, 4 interface.
    SELECT
        src,
        CASE WHEN (first & 255) = $BASE AND target.shape = 4 AND source.shape != 4
            THEN $INTERFACE ELSE first & 255 END AS link,
        dst,
        (first >> 8) & 4294967295 AS line
    FROM firsts
    JOIN symbols target ON target.id = dst
    JOIN own source ON source.id = src
    UNION ALL
    SELECT src, $PACKAGE, dst, nullif((first >> 8) & 4294967295, 0)
    FROM firsts JOIN own source ON source.id = src WHERE dst < 0
    UNION ALL
    SELECT parent, $CHILD, id, line FROM own WHERE parent IS NOT NULL
    UNION ALL
    SELECT id, $FILE, id - (id & $SLOT_MASK), line FROM own WHERE parent IS NOT NULL
    UNION ALL
    SELECT type.id, CASE member.shape WHEN 1 THEN $METHOD ELSE $MEMBER END, member.id, member.line
    FROM own member JOIN own type ON type.id = member.parent
    WHERE type.shape >= 3 AND member.shape IN (1, 2)
)
SELECT src, link::UTINYINT, dst, line FROM bound
ORDER BY src, $kind_by_link[link + 1]::UTINYINT, dst
