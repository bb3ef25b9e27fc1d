// How a command comes by the index that it names.
#pragma once

#include "doors/valkey/command.h"

namespace winnow::valkey {

// That of the command's first argument.
Result<keyspace::SharedIndex> IndexOf(const Call& call);

// Its rows, once every key is in it. Until then it fails, and has the command wait and run again.
// The time limit is the configured one if it is unset, and none if it is 0. It covers that wait,
// and the rest of the command through its StopSignal.
Result<TableView> AwaitRows(Call& call, const keyspace::Index& index,
                            std::optional<std::int64_t> timeout_ms);

// Runs a search, and counts it.
Result<void> CountSearch(Call& call, Handler search);

}  // namespace winnow::valkey
