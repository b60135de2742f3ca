/* state_space.h: who owns which keys of the store's state. A key starts with one of these bytes. */
#ifndef ROWBOAT_STORAGE_STATE_SPACE_H
#define ROWBOAT_STORAGE_STATE_SPACE_H

enum state_space {
    STATE_CATALOG = 'C',     /* Then the catalog's own key. */
    STATE_IDEMPOTENCY = 'I', /* Then a period of time and a token's digest. */
    STATE_CHANGE_LOG = 'L',  /* Then an origin and a position. */
    STATE_MACHINE = 'M',     /* The clock, the ledger and the home cluster. */
    STATE_PARTS = 'P',       /* Then the number of a part of a large batch. */
    STATE_SESSIONS = 'S',    /* The outcomes of batches that may be sent again. */
};

#endif
