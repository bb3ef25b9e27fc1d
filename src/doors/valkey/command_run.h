#pragma once

#include "doors/valkey/request_list.h"

namespace winnow::valkey {

// Requests that share one transaction: a stretch of a pipeline, or those of an EXEC.
struct CommandRun {
  // It may be called again, and then starts afresh.
  Result<void> Execute(keyspace::KeyTransaction& keys);

  Shared& shared;
  SessionHandle& session;

  const RequestList* list = nullptr;
  std::span<const Request> requests = {};
  const keyspace::WatchedKeys* watched = nullptr;  // Of an EXEC, and otherwise null.
  ConnectionState state_before = {};
  Duration waited = {};

  // What came of it. A stretch ends early once its values or its replies are large.
  std::size_t executed = 0;
  std::string replies = {};
  ConnectionState state = {};
  Sequel sequel = Sequel::kNone;

 private:
  Result<void> ReadAhead(keyspace::KeyTransaction& keys) const;
  Result<void> ExecuteOne(const Request& request, keyspace::KeyTransaction& keys, Reply& reply);
};

}  // namespace winnow::valkey
