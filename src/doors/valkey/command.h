// What a command is written with.
#pragma once

#include <span>
#include <string_view>

#include "doors/valkey/arguments.h"
#include "doors/valkey/shared.h"

namespace winnow::valkey {

using keyspace::Db;
using keyspace::Key;
using keyspace::KeyKind;

// The version of Valkey whose commands are followed, and the one of Redis that it reports too.
inline constexpr std::string_view kValkeyVersion = "8.1.0";
inline constexpr std::string_view kRedisVersion = "7.2.4";

// What a connection's commands may change. It is copied, since they may be run again.
struct ConnectionState {
  Db db = 0;
  Dialect dialect;
};

// What a command that cannot finish in one go asks for.
enum class Sequel : std::uint8_t {
  kNone,
  kWait,    // It has failed, and is to be run again once an index has been filled further.
  kRepeat,  // It has made no reply, and is to be run again once its writes are committed.
};

struct Call {
  Strings args;  // With the command's name.
  Reply& reply;
  keyspace::KeyTransaction& keys;
  ConnectionState& state;
  Shared& shared;
  SessionHandle& session;
  Duration waited;  // For indexes to be filled.
  bool is_in_exec;
  Sequel sequel = Sequel::kNone;

  [[nodiscard]] Arguments From(std::size_t first) const { return Arguments(args.subspan(first)); }
  [[nodiscard]] QueryContext for_queries() const {
    return QueryContext::Of(shared.store(), shared.keyspace.searchers(), session.stop(),
                            session.memory());
  }
  [[nodiscard]] const Limits& limits() const { return shared.store().options().limits; }
  // Null if there is no such key. One of another kind is an error.
  [[nodiscard]] Result<const Key*> Read(std::string_view name, KeyKind kind) const;
  // It keeps the expiry of `old`, which may be null.
  [[nodiscard]] Result<void> Rewrite(std::string_view name, const Key* old, KeyKind kind,
                                     std::string body) const {
    return keys.Put(state.db, name,
                    {kind, old != nullptr ? old->expires : kNever, std::move(body)});
  }
  [[nodiscard]] Failure WrongArity() const;
};

// A failure that ErrorCode::kInvalidInput, kNotFound, kExists, kUnsupported, kCancelled or kDenied
// names is the command's reply, and must have written nothing.
using Handler = Result<void> (*)(Call& call);

struct Command {
  enum Flag : std::uint16_t {
    kReads = 1,  // Keys.
    kWrites = 2,
    kReadsBody = 4,  // That of its first key.
    kAlone = 8,      // It shares no transaction with the commands around it in a pipeline.
    kSearch = 16,    // Its errors have no ERR in front.
    kControl = 32,   // Of a transaction or the connection. The session answers it.
    kNotInExec = 64,
    kOpen = 128,    // To a client that has not logged in.
    kLogsIn = 256,  // The session takes its password before it runs.
    kForAdmins = 512,
  };
  struct KeyPlaces {
    std::int16_t first = 0;
    std::int16_t last = 0;  // Below 0, it counts from the end.
    std::int16_t step = 0;
  };

  // Some subcommands ask for more as they run.
  [[nodiscard]] Role role() const {
    if ((flags & kForAdmins) != 0) return Role::kAdmin;
    if ((flags & kWrites) != 0) return Role::kWrite;
    return (flags & kOpen) != 0 ? Role::kNone : Role::kRead;
  }

  std::string_view name;  // In lower case.
  int arity;              // With the name. Below 0, it is the least.
  unsigned flags;
  KeyPlaces keys;
  Handler run;
};

inline constexpr Command::KeyPlaces kOneKey{1, 1, 1};
inline constexpr Command::KeyPlaces kTwoKeys{1, 2, 1};
inline constexpr Command::KeyPlaces kAllKeys{1, -1, 1};
inline constexpr unsigned kReadsValue = Command::kReads | Command::kReadsBody;
inline constexpr unsigned kChangesValue = Command::kWrites | Command::kReadsBody;

// Each is in the file of its name.
std::span<const Command> ConnectionCommands();
std::span<const Command> ServerCommands();
std::span<const Command> KeyCommands();
std::span<const Command> StringCommands();
std::span<const Command> HashCommands();
std::span<const Command> JsonCommands();
std::span<const Command> JsonValueCommands();
std::span<const Command> IndexCommands();

// By name.
std::span<const Command* const> AllCommands();
// By its name in any case. Null if there is none.
const Command* FindCommand(std::string_view name);
// The command that `args` call, if they are as many as it takes.
Result<const Command*> ResolveCommand(Strings args);

// What those have in other files.
Result<void> Info(Call& call);
Result<void> IndexInfo(Call& call);
Result<void> CreateIndex(Call& call);
Result<void> Search(Call& call);
Result<void> AggregateRows(Call& call);
Result<void> Explain(Call& call);
void ListModules(Reply& reply);

Result<Db> DatabaseOf(std::string_view text);

}  // namespace winnow::valkey
