// Functions of the session: who and where it is, its settings, locks and sequences.
#include <array>

#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/catalog/routines.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/sequences.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::catalog {
namespace {

Result<Value> ServerVersion(const Invocation& call) {
  WINNOW_ASSIGN(const std::string version, ContextOf(call).Setting("server_version"));
  return Value::String(fmt::format("PostgreSQL {} (winnow)", version));
}

Result<Value> SessionUser(const Invocation& call) { return Value::String(ContextOf(call).user()); }

Result<Value> SessionDatabase(const Invocation& call) {
  return Value::String(ContextOf(call).database());
}

Result<Value> SessionNumber(const Invocation& call) {
  return Value::Int(ContextOf(call).session_id());
}

Result<Value> FirstSchemaOfPath(const Invocation& call) {
  return TextOrNull(CurrentSchema(ContextOf(call)).value_or(""));
}

Result<Value> SchemasOfPath(const Invocation& call) {
  const Context& context = ContextOf(call);
  std::vector<std::string> schemas;
  if (call.integer(0) != 0) schemas.emplace_back(kSystemSchema);
  for (const std::string& schema : context.search_path()) {
    if (FindSchema(context, schema)) schemas.push_back(schema);
  }
  return ArrayOf(schemas);
}

Result<Value> SetConfiguration(const Invocation& call) {
  if (call.is_null(0)) return Raise("22004", "SET requires parameter name");
  if (call.is_null(1)) return Unsupported("set_config() with a NULL value");
  Context& context = ContextOf(call);
  const bool is_local = !call.is_null(2) && call.integer(2) != 0;
  WINNOW_TRY(context.SetSetting(call.bytes(0), call.bytes(1), is_local));
  WINNOW_ASSIGN(std::string value, context.Setting(call.bytes(0)));
  return Value::String(std::move(value));
}

template <bool kWaits>
Result<Value> TakeAdvisoryLock(const Invocation& call) {
  auto key = static_cast<std::uint64_t>(call.integer(0));
  if (call.size() == 2) key = key << 32 | static_cast<std::uint32_t>(call.integer(1));
  WINNOW_ASSIGN(const bool is_held,
                ContextOf(call).LockAdvisory(static_cast<std::int64_t>(key), kWaits));
  return kWaits ? Value::String("") : Value::Bool(is_held);
}

// It frees only locks that outlast transactions, and there are none.
Result<Value> UnlockSessionLocks(const Invocation& /*call*/) { return Value::String(""); }

Result<Value> RefuseSessionLock(const Invocation& /*call*/) {
  return Unsupported("an advisory lock that outlasts its transaction");
}

Result<const SequenceDefinition*> SequenceArgument(const Invocation& call) {
  WINNOW_ASSIGN(const NamedRelation* relation, RelationArgument(call));
  if (relation == nullptr) {
    return Raise("42P01", "could not open relation with OID {}", call.integer(0));
  }
  if (relation->kind == NamedRelation::Kind::kSequence) return &relation->sequence();
  return Raise("42809", "cannot open relation \"{}\"", relation->name());
}

Result<const SequenceDefinition*> SequenceToChange(const Invocation& call,
                                                   std::string_view function) {
  WINNOW_TRY(ContextOf(call).identity().Require(Role::kWrite, fmt::format("{}()", function)));
  WINNOW_ASSIGN(const std::string is_read_only, ContextOf(call).Setting("transaction_read_only"));
  if (is_read_only != "on") return SequenceArgument(call);
  return Raise("25006", "cannot execute {}() in a read-only transaction", function);
}

Result<Value> AdvanceSequence(const Invocation& call) {
  WINNOW_ASSIGN(const SequenceDefinition* sequence, SequenceToChange(call, "nextval"));
  WINNOW_ASSIGN(const std::int64_t value, NextValue(ContextOf(call), *sequence));
  return Value::Int(value);
}

Result<Value> MoveSequence(const Invocation& call) {
  WINNOW_ASSIGN(const SequenceDefinition* sequence, SequenceToChange(call, "setval"));
  const bool is_called = call.size() == 2 || call.integer(2) != 0;
  WINNOW_TRY(SetValue(ContextOf(call), *sequence, {call.integer(1), is_called}));
  return Value::Int(call.integer(1));
}

Result<Value> CurrentOfSequence(const Invocation& call) {
  WINNOW_ASSIGN(const SequenceDefinition* sequence, SequenceArgument(call));
  const auto& values = ContextOf(call).current_values();
  const auto found = values.find(sequence->stored_name());
  if (found != values.end()) return Value::Int(found->second);
  return Raise("55000", "currval of sequence \"{}\" is not yet defined in this session",
               sequence->name);
}

Result<Value> LastOfAnySequence(const Invocation& call) {
  const auto& values = ContextOf(call).current_values();
  const auto found = values.find("");
  if (found != values.end()) return Value::Int(found->second);
  return Raise("55000", "lastval is not yet defined in this session");
}

Result<Value> SequenceOfColumn(const Invocation& call) {
  WINNOW_ASSIGN(const QualifiedName name, ParseQualifiedName(call.bytes(0)));
  WINNOW_ASSIGN(const SharedDefinition table,
                GetDefinition(ContextOf(call), name.schema, name.name));
  const std::optional<std::size_t> column = table->FindColumn(call.bytes(1));
  if (!column) {
    return Raise("42703", R"(column "{}" of relation "{}" does not exist)", call.bytes(1),
                 table->name);
  }
  const std::optional<SequenceDefinition>& sequence = table->columns[*column].sequence;
  return sequence ? Value::String(QuoteQualified(table->schema, sequence->name)) : Value();
}

constexpr std::array kExtensionColumns = {RoutineColumn{"name", {TypeId::kName}},
                                          RoutineColumn{"default_version", {TypeId::kText}},
                                          RoutineColumn{"comment", {TypeId::kText}}};

Result<std::unique_ptr<RowSource>> AvailableExtensions(const Invocation& call) {
  std::vector<Value> values;
  for (const ExtensionDefinition& extension : AllExtensions(ContextOf(call))) {
    for (const std::string_view text : {extension.name, extension.version, extension.description}) {
      values.push_back(Value::String(std::string(text)));
    }
  }
  return RowSourceOf(std::move(values), kExtensionColumns.size());
}

constexpr std::array kSessionRoutines = {
    Routine{"version", "-> text", ServerVersion}.Stable(),
    Routine{"current_user", "-> name", SessionUser}.Stable(),
    Routine{"session_user", "-> name", SessionUser}.Stable(),
    Routine{"current_database", "-> name", SessionDatabase}.Stable(),
    Routine{"current_schema", "-> name", FirstSchemaOfPath}.Stable(),
    Routine{"current_schemas", "bool -> name[]", SchemasOfPath}.Stable(),
    Routine{"pg_backend_pid", "-> int4", SessionNumber}.Stable(),
    Routine{"pg_is_in_recovery", "-> bool", Always<false>}.Stable(),
    Routine{"pg_available_extensions", "-> name", AvailableExtensions, kExtensionColumns}.Stable(),
    Routine{"set_config", "text text bool -> text", SetConfiguration}.Volatile().TakingNulls(),
    Routine{"pg_advisory_xact_lock", "int8 -> void", TakeAdvisoryLock<true>}.Volatile(),
    Routine{"pg_advisory_xact_lock", "int4 int4 -> void", TakeAdvisoryLock<true>}.Volatile(),
    Routine{"pg_try_advisory_xact_lock", "int8 -> bool", TakeAdvisoryLock<false>}.Volatile(),
    Routine{"pg_try_advisory_xact_lock", "int4 int4 -> bool", TakeAdvisoryLock<false>}.Volatile(),
    Routine{"pg_advisory_unlock_all", "-> void", UnlockSessionLocks}.Volatile(),
    Routine{"pg_advisory_lock", "int8... -> void", RefuseSessionLock}.Volatile(),
    Routine{"pg_try_advisory_lock", "int8... -> bool", RefuseSessionLock}.Volatile(),
    Routine{"pg_advisory_unlock", "int8... -> bool", RefuseSessionLock}.Volatile(),
    Routine{"nextval", "regclass -> int8", AdvanceSequence}.Volatile(),
    Routine{"setval", "regclass int8 -> int8", MoveSequence}.Volatile(),
    Routine{"setval", "regclass int8 bool -> int8", MoveSequence}.Volatile(),
    Routine{"currval", "regclass -> int8", CurrentOfSequence}.Volatile(),
    Routine{"lastval", "-> int8", LastOfAnySequence}.Volatile(),
    Routine{"pg_get_serial_sequence", "text text -> text", SequenceOfColumn}.Stable(),
};

}  // namespace

std::span<const Routine> SessionRoutines() { return kSessionRoutines; }

}  // namespace winnow::pg::catalog
