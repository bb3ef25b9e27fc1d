// What the door's connections have in common.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "access/users.h"
#include "doors/valkey/reply.h"
#include "keyspace/keyspace.h"
#include "net/door.h"
#include "watch/session_registry.h"

namespace winnow::valkey {

struct DoorOptions {
  std::size_t request_bytes_max = std::size_t{128} << 20;
  std::size_t connections_max = 0;  // These two are only shown.
  std::size_t threads = 1;
};

// A connection, as others see it.
struct ClientRecord {
  SessionHandle* session;
  Duration since;
  std::atomic<keyspace::Db> db = 0;
  std::atomic<bool> is_resp3 = false;
  // These need Shared::mutex.
  std::string name = {};
  std::string library = {};
  std::string library_version = {};
};

struct SearchCounters {
  using Counter = std::atomic<std::uint64_t>;

  Counter running = 0;
  Counter successful = 0;
  Counter failed = 0;
  Counter vector = 0;
  Counter hybrid = 0;  // Those among them that have a filter.
  Counter nonvector = 0;
};

// Any thread may use it.
struct Shared {
  Shared(keyspace::Keyspace& keys, SessionRegistry& all, Users& known, const DoorOptions& given)
      : keyspace(keys), sessions(all), users(known), options(given) {}

  [[nodiscard]] Store& store() const { return keyspace.store(); }
  [[nodiscard]] const Clock& clock() const { return store().runtime().clock; }

  keyspace::Keyspace& keyspace;
  SessionRegistry& sessions;
  Users& users;
  const DoorOptions options;
  const Duration opened_at = clock().Elapsed();
  std::atomic<std::uint64_t> commands = 0;
  std::atomic<std::uint64_t> connections = 0;  // So far.
  std::atomic<std::int64_t> saved_at = clock().UnixMilliseconds();
  std::atomic<std::int64_t> saves_running = 0;
  SearchCounters searches;

  // What CONFIG SET changes.
  std::atomic<bool> shows_developer_info = false;
  std::atomic<std::int64_t> search_timeout_ms = 50'000;

  std::mutex mutex;
  std::map<std::uint64_t, ClientRecord> clients;  // By id.
  TaskScope tasks;
};

}  // namespace winnow::valkey
