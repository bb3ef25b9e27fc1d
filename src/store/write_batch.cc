#include "store/write_batch.h"

#include <algorithm>
#include <cstring>

#include "base/guarded.h"
#include "table/table_writer.h"

namespace winnow {

using Kind = Operation::Kind;

namespace {

constexpr ColumnId kIsBody = ColumnId{1} << 31;
constexpr ColumnId kIsQuote = ColumnId{1} << 30;

// Fewer are applied sooner than a thread wakes.
constexpr std::size_t kPooledOperationsMin = 256;

// Where `bytes` lie in `body`, if they are worth quoting and are quickly found.
std::optional<std::size_t> FindQuote(std::string_view body, std::string_view bytes) {
  constexpr std::size_t kQuotedBytesMin = 128;
  constexpr std::size_t kSearchedBytesMax = std::size_t{1} << 20;
  constexpr std::size_t kSoughtBytes = 32;
  if (bytes.size() < kQuotedBytesMin || bytes.size() > body.size()) return std::nullopt;
  const std::size_t starts = std::min(body.size() - bytes.size(), kSearchedBytesMax);
  const void* found = ::memmem(body.data(), starts + kSoughtBytes, bytes.data(), kSoughtBytes);
  if (found == nullptr || std::memcmp(found, bytes.data(), bytes.size()) != 0) return std::nullopt;
  return static_cast<const char*>(found) - body.data();
}

// `body` is the latest that the record has.
void WritePut(const Operation& put, LogRecord& record, std::string_view& body) {
  ByteWriter& out = record.writer();
  out.Put(static_cast<std::uint32_t>(put.row.size()));
  for (std::size_t column = 0; column < put.row.size(); ++column) {
    const ColumnId id = put.table->schema.columns[column].id;
    const Value& value = put.row[column];
    if (!put.body.empty() && column == put.body_column) {
      body = put.body;
      out.Put(std::array{id | kIsBody, static_cast<std::uint32_t>(body.size())});
      record.body_offsets.push_back(record.size());
      record.body_bytes += body.size();
      out.Append(AsBytes(body));
    } else if (const std::optional<std::size_t> at = FindQuote(body, value.bytes())) {
      out.Put(id | kIsQuote);
      out.Put(value.type());
      out.Put<std::uint64_t>(record.body_offsets.back() - sizeof(RecordHeader) + *at);
      out.Put(static_cast<std::uint32_t>(value.bytes().size()));
    } else {
      out.Put(id);
      value.Write(out);
    }
  }
}

Value ReadCell(ColumnId flagged, ByteReader& in, const LoggedBatch& batch) {
  if ((flagged & kIsBody) != 0) {
    const Bytes body = in.Take(in.Get<std::uint32_t>());
    if (!in.ok()) return {};
    return Value::Int(static_cast<std::int64_t>(batch.position) +
                      (body.data() - batch.bytes.data()));
  }
  if ((flagged & kIsQuote) == 0) return Value::Read(in);
  const auto type = in.Get<Type>();
  ByteReader quoted(batch.bytes);
  quoted.Take(in.Get<std::uint64_t>());
  const Bytes bytes = quoted.Take(in.Get<std::uint32_t>());
  if (!quoted.ok() || type < Type::kString || type > Type::kVector) in.Reject();
  return Value::OfBytes(type, std::string(AsText(bytes)));
}

void WriteOperation(const Operation& operation, LogRecord& record, std::string_view& body) {
  const TableDefinition& table = *operation.table;
  const Value& key = operation.key;
  ByteWriter& out = record.writer();
  out.Put(operation.kind);
  out.Put(table.id);
  switch (operation.kind) {
    case Kind::kPut:
      return WritePut(operation, record, body);
    case Kind::kPatch:
      key.Write(out);
      out.Put(static_cast<std::uint32_t>(operation.assignments.size()));
      for (const auto& [column, value] : operation.assignments) {
        out.Put(table.schema.columns[column].id);
        value.Write(out);
      }
      return;
    case Kind::kDelete:
      return key.Write(out);
    case Kind::kAttach:
      out.Put<std::uint64_t>(operation.segments.size());
      for (const Segment& segment : operation.segments) segment.files().Write(out);
      return key.Write(out);
    case Kind::kCreate:
    case Kind::kAlter:
      return table.Write(out);
    case Kind::kDrop:
      return;
  }
}

// Tables that transactions cannot open are made without a lock on their names.
Result<void> CheckNameIsFree(const TableDefinition& wanted, const Catalog& catalog) {
  const SharedTable other = catalog.Find(wanted.name);
  if (other == nullptr || other->definition->schema.keeper == wanted.schema.keeper ||
      wanted.schema.keeper == Keeper::kInner) {
    return {};
  }
  return Fail(ErrorCode::kExists, "table '{}' already exists", wanted.name);
}

// In the newest of `attaches` that has the key of the operation's row.
Result<std::optional<SegmentRow>> FindInAttaches(std::span<const Operation* const> attaches,
                                                 const Operation& operation) {
  if (attaches.empty()) return std::nullopt;
  const Value& key = operation.row_key();
  ReadStream reads(operation.table->schema.reading());
  for (auto attach = attaches.rbegin(); attach != attaches.rend(); ++attach) {
    if ((*attach)->table->id != operation.table->id) continue;
    for (const Segment& segment : (*attach)->segments) {
      WINNOW_ASSIGN(const auto row, segment.columns->FindKey(key, Hash(key), reads));
      if (row) return SegmentRow{segment.number(), *row};
    }
  }
  return std::nullopt;
}

Failure Misshapen(const TableDefinition& table) {
  return Fail(ErrorCode::kDamaged, "a logged row does not fit table '{}'", table.name);
}

}  // namespace

void WriteBatch(std::span<const Operation> operations, LogRecord& record) {
  std::string_view body;
  for (const Operation& operation : operations) WriteOperation(operation, record, body);
  record.Seal();
}

StoredOperation StoredOperation::Read(ByteReader& in, const LoggedBatch& batch) {
  StoredOperation stored;
  stored.kind = in.Get<Kind>();
  stored.table = in.Get<TableId>();
  if (stored.kind > Kind::kDrop) in.Reject();
  if (stored.kind == Kind::kCreate || stored.kind == Kind::kAlter) {
    stored.definition = TableDefinition::Read(in);
  }
  if (stored.kind == Kind::kAttach) {
    for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
      stored.segments.push_back(SegmentFiles::Read(in));
    }
  }
  if (stored.kind > Kind::kPut && stored.kind <= Kind::kAttach) stored.key = Value::Read(in);
  if (stored.kind <= Kind::kPatch) {
    for (auto left = in.Get<std::uint32_t>(); left > 0 && in.ok(); --left) {
      const auto column = in.Get<ColumnId>();
      stored.values.emplace_back(column & ~(kIsBody | kIsQuote), ReadCell(column, in, batch));
    }
  }
  return stored;
}

Result<Operation> StoredOperation::Resolve(const Table& current, const Shelf& shelf) && {
  Operation operation;
  operation.kind = kind;
  operation.table = current;
  operation.key = std::move(key);
  if (kind == Kind::kPut) {
    for (const Column& column : current->schema.columns) operation.row.push_back(column.fill);
  }
  for (auto& [id, value] : values) {
    const std::optional<std::size_t> column = current->schema.Find(id);
    if (!column) continue;
    if (!HasShapeOf(current->schema.columns[*column], value)) return Misshapen(*current);
    if (kind == Kind::kPut) {
      operation.row[*column] = std::move(value);
    } else if (*column == current->schema.key ||
               !current->schema.columns[*column].takes_patches()) {
      return Misshapen(*current);
    } else {
      operation.assignments.push_back({*column, std::move(value)});
    }
  }
  if (kind <= Kind::kDelete && operation.row_key().type() != current->schema.key_column().type)
    return Misshapen(*current);
  for (const SegmentFiles& files : segments) {
    WINNOW_ASSIGN(operation.segments.emplace_back(), Segment::Open(shelf, files));
    WINNOW_TRY(operation.segments.back().CheckFits(current->schema));
  }
  return operation;
}

Result<std::vector<SegmentRow>> FindRows(std::span<const Operation> operations,
                                         const Snapshot& before) {
  std::vector<SegmentRow> found(operations.size());
  SharedTable table;
  std::vector<const Operation*> attaches;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const Operation& operation = operations[i];
    if (operation.kind == Kind::kCreate || operation.kind == Kind::kAlter) {
      WINNOW_TRY(CheckNameIsFree(*operation.table, *before.catalog));
    }
    if (operation.kind == Kind::kAttach) attaches.push_back(&operation);
    if (operation.kind > Kind::kDelete) continue;
    WINNOW_ASSIGN(const std::optional<SegmentRow> attached, FindInAttaches(attaches, operation));
    if (attached) {
      found[i] = *attached;
      continue;
    }
    if (table == nullptr || table->definition->id != operation.table->id) {
      table = before.catalog->Find(operation.table->id);
    }
    if (table == nullptr) continue;
    if (operation.known && operation.known->first == table->edition) {
      found[i] = operation.known->second;
      continue;
    }
    const Value& key = operation.row_key();
    WINNOW_ASSIGN(found[i], table->FindInSegments(key, Hash(key), before.at));
  }
  return found;
}

Catalog& BatchApplier::Edit() {
  if (edited_ == nullptr) catalog_ = edited_ = std::make_shared<Catalog>(*catalog_);
  return *edited_;
}

Result<void> BatchApplier::ApplyAll(std::span<const Operation> operations,
                                    std::span<const SegmentRow> found, Executor* pool) {
  if (std::ranges::any_of(operations, [](const auto& each) { return each.kind > Kind::kDelete; })) {
    for (std::size_t i = 0; i < operations.size(); ++i) WINNOW_TRY(Apply(operations[i], found[i]));
    return {};
  }
  struct TableJob {
    TableId id;
    SharedTable table;
    std::size_t first;
    Result<void> result = {};
  };
  std::vector<TableJob> jobs;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const TableId id = operations[i].table->id;
    if (std::ranges::find(jobs, id, &TableJob::id) == jobs.end())
      jobs.push_back({id, catalog_->Find(id), i});
  }
  const bool is_large = operations.size() >= kPooledOperationsMin;
  const auto run = [&](std::size_t number) {
    TableJob& job = jobs[number];
    CpuMeter meter = is_large ? CpuMeter() : CpuMeter::Sampling(sequence_);
    for (std::size_t i = job.first; i < operations.size() && job.result; ++i) {
      if (operations[i].table->id != job.id) continue;
      job.result = Guarded([&] { return ApplyToRow(operations[i], job.table, found[i]); });
    }
    job.table->activity->cpu.Charge(0, meter);
  };
  if (is_large) {
    RunSideBySide(pool, jobs.size(), run);
  } else {
    for (std::size_t number = 0; number < jobs.size(); ++number) run(number);
  }
  for (TableJob& job : jobs) {
    WINNOW_TRY(job.result);
    if (job.table != catalog_->Find(job.id)) Edit().Set(std::move(job.table));
  }
  return {};
}

Result<void> BatchApplier::Apply(const Operation& operation, std::optional<SegmentRow> known) {
  const SharedTable table = catalog_->Find(operation.table->id);
  if (operation.kind <= Kind::kDelete) {
    SharedTable written = table;
    WINNOW_TRY(ApplyToRow(operation, written, known));
    if (written != table) Edit().Set(std::move(written));
    return {};
  }
  if (operation.kind == Kind::kDrop) {
    Edit().Remove(operation.table->id);
    return {};
  }
  auto next = table ? std::make_shared<LiveTable>(*table) : std::make_shared<LiveTable>();
  if (operation.kind == Kind::kAttach) {
    for (const Segment& segment : operation.segments) {
      next->AddSegment(segment, std::make_shared<Changes>(limits_.memory));
    }
    next->activity->NoteKey(operation.key.integer());
    next->activity->last_write = sequence_;
  } else {
    if (table == nullptr) next->activity->created = sequence_;
    next->definition = operation.table;
    next->tail_open = false;
  }
  Edit().Set(std::move(next));
  return {};
}

Result<void> BatchApplier::ApplyToRow(const Operation& operation, SharedTable& table,
                                      std::optional<SegmentRow> known) const {
  TableWriter writer(table, limits_, sequence_, known);
  if (operation.kind == Kind::kPut) WINNOW_TRY(writer.Put(operation.row));
  if (operation.kind == Kind::kPatch)
    WINNOW_TRY(writer.Patch(operation.key, operation.assignments));
  if (operation.kind == Kind::kDelete) WINNOW_TRY(writer.Delete(operation.key));
  if (writer.table() != table) table = writer.table();
  return {};
}

}  // namespace winnow
