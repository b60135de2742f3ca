/* fingerprint.h: Fingerprint2011, the hash that ZetaSketch's HLL++ states are built on. */
#ifndef ROWBOAT_MODEL_FINGERPRINT_H
#define ROWBOAT_MODEL_FINGERPRINT_H

#include "base/bytes.h"

uint64_t fingerprint2011(struct bytes input);

#endif
