#include "table/generation.h"

namespace winnow {

Result<Generation> Generation::Read(const CheckedFile& file, const Schema& schema,
                                    std::uint32_t rows) {
  WINNOW_ASSIGN(const Buffer<std::byte> stored, file.Load<std::byte>(0));
  ByteReader in(stored);
  Generation generation;
  generation.deleted = Bitset(in.GetArray<std::uint64_t>());
  const auto words = generation.deleted.words();
  if (words.size() > DivideUp(rows, 64) ||
      (words.size() > rows / 64 && words.back() >> rows % 64 != 0))
    in.Reject();
  for (auto columns = in.Get<std::uint64_t>(); columns > 0 && in.ok(); --columns) {
    const auto id = in.Get<ColumnId>();
    const std::optional<std::size_t> place = schema.Find(id);
    if (id == 0 || place == schema.key || (place && !schema.columns[*place].takes_patches()))
      in.Reject();
    std::vector<Patch>& patches = generation.patches[id];
    for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
      Patch patch{in.Get<std::uint32_t>(), in.Get<Sequence>(), Value::Read(in)};
      if (patch.row >= rows || (!patches.empty() && patch.row <= patches.back().row) ||
          (place && !HasShapeOf(schema.columns[*place], patch.value))) {
        in.Reject();
      }
      if (!generation.deleted.Contains(patch.row)) patches.push_back(std::move(patch));
    }
  }
  if (!in.finished()) return file.Damaged("its deletes or patches are malformed");
  generation.Count();
  return generation;
}

Result<void> Generation::Write(CheckedWriter& file) const {
  ByteWriter out;
  out.PutArray(deleted.words());
  out.Put<std::uint64_t>(patches.size());
  for (const auto& [column, rows] : patches) {
    out.Put(column);
    out.Put<std::uint64_t>(rows.size());
    for (const Patch& patch : rows) {
      out.Put(patch.row);
      out.Put(patch.sequence);
      patch.value.Write(out);
    }
  }
  return file.AddSection(out.bytes());
}

void Generation::Count() {
  deleted_count = CountBits(deleted.words());
  patch_bytes = 0;
  for (const auto& [column, rows] : patches) {
    for (const Patch& patch : rows) patch_bytes += sizeof patch + patch.value.bytes().size();
  }
}

}  // namespace winnow
