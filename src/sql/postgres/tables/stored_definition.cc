#include "sql/postgres/tables/stored_definition.h"

#include <algorithm>
#include <type_traits>

#include "base/bytes.h"
#include "expr/parse.h"
#include "sql/postgres/types/errors.h"
#include "table/constrained.h"

namespace winnow::pg {
namespace {

constexpr std::uint32_t kDefinitionVersion = 1;

// These list the members that are stored, in their order, for both a writer and a reader.

template <class Codec>
void ListMembers(Codec& codec, SqlType& type) {
  codec(type.id, type.is_array, type.modifier);
}

template <class Codec>
void ListMembers(Codec& codec, std::pair<std::string, std::string>& option) {
  codec(option.first, option.second);
}

template <class Codec>
void ListMembers(Codec& codec, SequenceDefinition& sequence) {
  codec(sequence.name, sequence.oid, sequence.type, sequence.start, sequence.first,
        sequence.increment, sequence.least, sequence.most, sequence.cycles);
}

template <class Codec>
void ListMembers(Codec& codec, ColumnDefinition& column) {
  codec(column.name, column.type, column.number, column.place, column.is_not_null,
        column.default_text, column.generated_text, column.identity, column.sequence,
        column.defaults_to_sequence, column.toast, column.comment);
}

template <class Codec>
void ListMembers(Codec& codec, HiddenColumn& hidden) {
  codec(hidden.kind, hidden.place, hidden.expression, hidden.type, hidden.column, hidden.predicate,
        hidden.index);
}

template <class Codec>
void ListMembers(Codec& codec, IndexKey& key) {
  codec(key.column, key.expression, key.type, key.operator_class, key.is_descending,
        key.nulls_first);
}

template <class Codec>
void ListMembers(Codec& codec, IndexDefinition& index) {
  codec(index.name, index.oid, index.method, index.keys, index.included, index.predicate,
        index.options, index.is_unique, index.nulls_are_equal, index.is_primary,
        index.is_engine_key, index.place, index.comment);
}

template <class Codec>
void ListMembers(Codec& codec, ConstraintDefinition& constraint) {
  codec(constraint.kind, constraint.name, constraint.oid, constraint.columns, constraint.check_text,
        constraint.index, constraint.parent, constraint.parent_numbers, constraint.on_delete,
        constraint.on_update, constraint.comment);
}

template <class Codec>
void ListMembers(Codec& codec, Definition& table) {
  codec(table.schema, table.name, table.oid, table.is_unlogged, table.columns, table.key,
        table.hidden, table.indexes, table.constraints, table.children, table.options,
        table.comment, table.last_number);
}

class MemberWriter {
 public:
  template <class... Members>
  void operator()(Members&... members) {
    (Write(members), ...);
  }

  ByteWriter out;

 private:
  void Write(bool& flag) { out.PutFlag(flag); }
  void Write(std::string& text) { out.PutArray(text); }
  template <class T>
  void Write(std::optional<T>& member) {
    if (out.PutFlag(member.has_value())) Write(*member);
  }
  template <class T>
  void Write(std::vector<T>& members) {
    out.Put<std::uint64_t>(members.size());
    for (T& member : members) Write(member);
  }
  template <class T>
  void Write(T& member) {
    if constexpr (std::is_scalar_v<T>) {
      out.Put(member);
    } else {
      ListMembers(*this, member);
    }
  }
};

class MemberReader {
 public:
  explicit MemberReader(Bytes stored) : in(stored) {}

  template <class... Members>
  void operator()(Members&... members) {
    (Read(members), ...);
  }

  ByteReader in;

 private:
  void Read(bool& flag) { flag = in.GetFlag(); }
  void Read(std::string& text) { text = in.GetString(); }
  void Read(TypeId& id) {
    id = in.Get<TypeId>();
    if (static_cast<std::size_t>(id) >= AllTypes().size()) in.Reject();
  }
  template <class T>
  void Read(std::optional<T>& member) {
    if (!in.GetFlag()) return;
    member = T{};
    Read(*member);
  }
  template <class T>
  void Read(std::vector<T>& members) {
    for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
      Read(members.emplace_back());
    }
  }
  template <class T>
  void Read(T& member) {
    if constexpr (std::is_scalar_v<T>) {
      member = in.Get<T>();
    } else {
      ListMembers(*this, member);
    }
  }
};

// Whether each column and place that it names exists.
bool FitsItsTable(const Definition& table) {
  const std::vector<Column>& stored = table.table->schema.columns;
  const auto is_column = [&](std::optional<std::size_t> column) {
    return !column || *column < table.columns.size();
  };
  const auto column_fits = [&](const ColumnDefinition& column) {
    return column.place < stored.size() && stored[column.place].type == HeldAs(column.type);
  };
  const auto hidden_fits = [&](const HiddenColumn& hidden) {
    return hidden.place < stored.size() && is_column(hidden.column);
  };
  const auto index_fits = [&](const IndexDefinition& index) {
    return index.place.value_or(0) < stored.size() &&
           std::ranges::all_of(index.keys, is_column, &IndexKey::column) &&
           std::ranges::all_of(index.included, is_column);
  };
  const auto constraint_fits = [&](const ConstraintDefinition& constraint) {
    return std::ranges::all_of(constraint.columns, is_column);
  };
  return is_column(table.key) && std::ranges::all_of(table.columns, column_fits) &&
         std::ranges::all_of(table.hidden, hidden_fits) &&
         std::ranges::all_of(table.indexes, index_fits) &&
         std::ranges::all_of(table.constraints, constraint_fits);
}

std::string NoteIn(const Schema& schema, std::string_view name) {
  const auto note = schema.notes.find(name);
  return note == schema.notes.end() ? std::string() : note->second;
}

}  // namespace

bool IsDeclared(const Schema& schema) { return schema.notes.contains(kDefinitionNote); }

void StoreDefinition(Definition definition, Schema& schema) {
  MemberWriter writer;
  writer.out.Put(kDefinitionVersion);
  writer(definition);
  schema.notes[std::string(kDefinitionNote)] = AsText(writer.out.bytes());
}

Result<Definition> LoadDefinition(const Table& table) {
  const std::string stored = NoteIn(table->schema, kDefinitionNote);
  MemberReader reader(AsBytes(stored));
  Definition definition;
  definition.table = table;
  if (reader.in.Get<std::uint32_t>() != kDefinitionVersion) reader.in.Reject();
  reader(definition);
  if (!reader.in.finished() || !FitsItsTable(definition)) {
    return Raise("XX001", "the definition of table \"{}\" is damaged, or of another version",
                 table->name);
  }
  return definition;
}

std::string EscapeName(std::string_view name) {
  std::string escaped;
  for (const char byte : name) {
    const auto code = static_cast<unsigned char>(byte);
    if (code < ' ' || code == 0x7f) {
      escaped += fmt::format("\\x{:02x}", code);
      continue;
    }
    if (byte == '.' || byte == '\\') escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

Schema HiddenPairs(Type key, Type value) {
  Schema schema;
  schema.keeper = Keeper::kSql;
  schema.columns.resize(2);
  schema.columns[0].name = "key";
  schema.columns[0].type = key;
  schema.columns[0].nullable = false;
  schema.columns[1].name = "value";
  schema.columns[1].type = value;
  return schema;
}

std::string SchemaTableName(std::string_view name) { return EscapeName(name) + "."; }

Schema SchemaRecord(const SchemaDefinition& schema) {
  Schema record = HiddenPairs(Type::kInt, Type::kInt);
  record.notes = {
      {"name", schema.name}, {"oid", std::to_string(schema.oid)}, {"comment", schema.comment}};
  return record;
}

SchemaDefinition ReadSchemaRecord(const Schema& record) {
  return {NoteIn(record, "name"), static_cast<Oid>(ParseInteger(NoteIn(record, "oid")).value_or(0)),
          NoteIn(record, "comment")};
}

std::string ExtensionTableName(std::string_view name) { return ".extension." + EscapeName(name); }

Schema ExtensionRecord(std::string_view schema) {
  Schema record = HiddenPairs(Type::kInt, Type::kInt);
  record.notes["schema"] = schema;
  return record;
}

std::string ReadExtensionRecord(const Schema& record) { return NoteIn(record, "schema"); }

}  // namespace winnow::pg
