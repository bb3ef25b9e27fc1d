#include "keyspace/index_writer.h"

#include <algorithm>

#include "expr/format.h"
#include "keyspace/tags.h"

namespace winnow::keyspace {
namespace {

// Patches stay in memory.
constexpr std::size_t kPatchedBytesMax = 4096;

bool Holds(const Batch& cell, const Value& value) {
  if (cell.nulls[0] != 0 || value.is_null()) return cell.nulls[0] != 0 && value.is_null();
  return cell.type == Type::kDouble ? cell.reals[0] == value.real()
                                    : cell.bytes[0] == value.bytes();
}

}  // namespace

IndexWriter::IndexWriter(const Snapshot& snapshot, std::string_view name, const Key* before,
                         const Key* after, bool has_new_body, KeyBatch& batch)
    : snapshot_(snapshot),
      name_(Value::String(std::string(name))),
      before_(before),
      after_(after),
      has_new_body_(has_new_body),
      batch_(batch) {
  if (after != nullptr && after->is_read()) new_.emplace(after->kind, after->body);
}

IndexJobs& IndexWriter::JobsOf(const SharedIndex& index) {
  const auto found = std::ranges::find(batch_.jobs, index, &IndexJobs::index);
  return found != batch_.jobs.end() ? *found : batch_.jobs.emplace_back(IndexJobs{index});
}

Result<IndexWriter::Job> IndexWriter::Start(const SharedIndex& index) {
  const std::uint64_t count = index->counters->jobs + JobsOf(index).count;
  Job job{index, snapshot_.catalog->Find(index->table->id), CpuMeter::Sampling(count)};
  job.operation.table = index->table;
  job.operation.known.emplace(job.table->edition, SegmentRow());
  if (before_ == nullptr || before_->kind != index->kind) return job;
  WINNOW_ASSIGN(const FoundRow found, FoundRow::In(*job.table, name_, snapshot_.at));
  job.operation.known = found.known;
  job.row = found.address;
  job.table->activity->cpu.Charge(0, job.meter);
  return job;
}

// The old body spares parsing a field that is the same. If that has not been read, the row is
// nearer.
Result<void> IndexWriter::FindChanges(const Job& job, std::vector<const Field*>& changed) {
  const std::vector<Field>& fields = job.index->fields;
  changed.reserve(fields.size());
  if (!job.row || before_->is_read()) {
    if (job.row && !old_) old_.emplace(before_->kind, before_->body);
    for (const Field& field : fields) {
      if (!job.row || old_->TextOf(field) != new_->TextOf(field)) changed.push_back(&field);
    }
    return {};
  }
  const Schema& schema = job.index->table->schema;
  const PartView part(job.table->parts[job.row->part], snapshot_.at);
  ReadStream reads(schema.reading());
  for (const Field& field : fields) {
    WINNOW_TRY(part.Read(schema.columns[field.column], {&job.row->row, 1}, cell_, reads));
    const Result<Value>& value = new_->ValueOf(field);
    if (!value || !Holds(cell_, *value)) changed.push_back(&field);
  }
  return {};
}

void IndexWriter::Count(Job& job, const Field& field) {
  const Result<Value>& value = new_->ValueOf(field);
  if (!value) {
    IndexJobs& jobs = JobsOf(job.index);
    ++jobs.failures;
    jobs.last_failure = {
        std::string(name_.bytes()),
        fmt::format("field {}: {}", QuotedExcerpt(field.alias), value.error().message)};
  } else if (!value->is_null()) {
    ++batch_.ingested.fields[static_cast<std::size_t>(field.type)];
  }
  job.table->activity->cpu.Charge(job.index->table->schema.columns[field.column].id, job.meter);
}

void IndexWriter::Set(Job& job, const Field& field) {
  Operation& operation = job.operation;
  const auto set = [&](std::size_t column, Value value) {
    if (operation.kind == Operation::Kind::kPut) {
      operation.row[column] = std::move(value);
    } else {
      operation.assignments.push_back({column, std::move(value)});
    }
  };
  Value value = new_->ValueOf(field).value_or(Value());
  if (field.type == FieldType::kTag) {
    set(field.signature_column, Value::Int(SignatureOf(value.bytes(), field.separator)));
  }
  set(field.column, std::move(value));
}

void IndexWriter::Put(Job& job) {
  const Schema& schema = job.index->table->schema;
  job.operation.row.resize(schema.columns.size());
  job.operation.row[Index::kKeyColumn] = name_;
  job.operation.row[*schema.expiry] = Value::Int(after_->expires);
  for (const Field& field : job.index->fields) Set(job, field);
}

void IndexWriter::Finish(Job& job) {
  Operation& operation = job.operation;
  if (operation.kind != Operation::Kind::kPut) operation.key = name_;
  batch_.operations.push_back(std::move(operation));
  ++JobsOf(job.index).count;
  job.table->activity->cpu.Charge(0, job.meter);
}

Result<void> IndexWriter::Write(const SharedIndex& index) {
  const bool belongs = after_ != nullptr && after_->kind == index->kind;
  if (!belongs && (before_ == nullptr || before_->kind != index->kind)) return {};
  ++batch_.ingested.keys[static_cast<std::size_t>(index->kind)];
  WINNOW_ASSIGN(Job job, Start(index));
  if (!job.row && (!belongs || !has_new_body_)) return {};
  if (!belongs) {
    job.operation.kind = Operation::Kind::kDelete;
    Finish(job);
    return {};
  }
  std::vector<const Field*> changed;
  if (has_new_body_) WINNOW_TRY(FindChanges(job, changed));
  if (job.row && changed.empty() && before_->expires == after_->expires) return {};
  for (const Field* field : changed) Count(job, *field);

  // A patch leaves words and graph nodes as they are. Without those, a new row is cheaper.
  const bool patches = job.row && (index->has_text_or_vectors || !has_new_body_) &&
                       std::ranges::all_of(changed, [&](const Field* field) {
                         return field->type <= FieldType::kNumeric &&
                                new_->TextOf(*field).value_or("").size() <= kPatchedBytesMax;
                       });
  if (patches) {
    job.operation.kind = Operation::Kind::kPatch;
    for (const Field* field : changed) Set(job, *field);
    if (before_->expires != after_->expires) {
      job.operation.assignments.push_back(
          {*index->table->schema.expiry, Value::Int(after_->expires)});
    }
  } else {
    Put(job);
  }
  Finish(job);
  return {};
}

Result<void> IndexWriter::Fill(const SharedIndex& index) {
  WINNOW_ASSIGN(Job job, Start(index));
  if (job.row) return {};
  ++batch_.ingested.backfilled[static_cast<std::size_t>(index->kind)];
  for (const Field& field : index->fields) Count(job, field);
  Put(job);
  Finish(job);
  return {};
}

}  // namespace winnow::keyspace
