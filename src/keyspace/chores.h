#pragma once

#include <memory>

#include "keyspace/chore.h"

namespace winnow::keyspace {

// Adds to each new index the keys that are older than it. After a restart it starts again, and
// passes over those that the index has.
std::unique_ptr<Chore> NewBackfill(const Chore::Tools& tools);

// Deletes the keys that have expired, which no reader has seen since.
std::unique_ptr<Chore> NewReaper(const Chore::Tools& tools);

// Releases the log files whose bodies are all dead. While the others hold too much that is, it
// writes the live bodies of the emptiest to the log again.
std::unique_ptr<Chore> NewReclaimer(const Chore::Tools& tools);

}  // namespace winnow::keyspace
