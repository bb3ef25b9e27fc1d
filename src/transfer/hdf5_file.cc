#include "transfer/hdf5_file.h"

#include <hdf5.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "expr/format.h"
#include "vector/distance.h"

namespace winnow::transfer {
namespace {

constexpr std::size_t kCopyBytes = std::size_t{1} << 20;
constexpr std::array<std::pair<const char*, Metric>, 3> kDistances = {
    {{"euclidean", Metric::kL2}, {"angular", Metric::kCosine}, {"dot", Metric::kInnerProduct}}};

// Of anything that the library has opened. It is negative after a failure, and calls on it then
// fail.
class Handle {
 public:
  explicit Handle(hid_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) ::H5Idec_ref(id_);
  }
  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

// Or the library would print its own stack. Each thread has that setting to itself.
void Silence() { ::H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

class TemporaryFile {
 public:
  TemporaryFile() {
    const char* const folder = std::getenv("TMPDIR");
    path_ = fmt::format("{}/winnow-XXXXXX", folder != nullptr ? folder : "/tmp");
    if (const int descriptor = ::mkstemp(path_.data()); descriptor >= 0) ::close(descriptor);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { ::unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Result<void> CopyAll(InputStream& from, OutputFile& to) {
  std::vector<std::byte> piece(kCopyBytes);
  for (std::size_t got = piece.size(); got == piece.size();) {
    WINNOW_ASSIGN(got, from.Read(piece));
    WINNOW_TRY(to.Write(AsText(Bytes(piece).first(got))));
  }
  return {};
}

Result<Handle> OpenFile(InputStream& input) {
  Silence();
  std::optional<TemporaryFile> copy;
  if (!input.is_seekable_by_name()) {
    WINNOW_ASSIGN(OutputFile out, OutputFile::Create(copy.emplace().path()));
    WINNOW_TRY(CopyAll(input, out));
    WINNOW_TRY(out.Finish());
  }
  Handle file(::H5Fopen((copy ? copy->path() : input.name()).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (*file >= 0) return file;
  return Fail(ErrorCode::kInvalidInput, "{} is not HDF5, or is cut short or in use", input.name());
}

std::optional<std::string> DistanceOf(const Handle& file) {
  const Handle attribute(::H5Aopen(*file, "distance", H5P_DEFAULT));
  const Handle type(::H5Aget_type(*attribute));
  const Handle space(::H5Aget_space(*attribute));
  if (::H5Tget_class(*type) != H5T_STRING || ::H5Sget_simple_extent_npoints(*space) != 1) return {};
  if (::H5Tis_variable_str(*type) <= 0) {
    std::string text(::H5Tget_size(*type), '\0');
    return ::H5Aread(*attribute, *type, text.data()) < 0 ? "" : text.substr(0, text.find('\0'));
  }
  char* text = nullptr;
  ::H5Aread(*attribute, *type, static_cast<void*>(&text));
  const std::unique_ptr<char, herr_t (*)(void*)> owner(text, ::H5free_memory);
  return text != nullptr ? text : "";
}

class Matrix {
 public:
  // It keeps the file open.
  static Result<Matrix> Open(const Handle& file, const std::string& dataset,
                             std::string_view name) {
    Matrix matrix(Handle(::H5Dopen2(*file, dataset.c_str(), H5P_DEFAULT)), {});
    const Handle space(::H5Dget_space(*matrix.data_));
    const H5T_class_t kind = ::H5Tget_class(*Handle(::H5Dget_type(*matrix.data_)));
    if (::H5Sget_simple_extent_ndims(*space) != 2 || (kind != H5T_FLOAT && kind != H5T_INTEGER)) {
      return Fail(ErrorCode::kInvalidInput, "{} has no matrix of numbers named {}", name,
                  QuotedExcerpt(dataset));
    }
    ::H5Sget_simple_extent_dims(*space, matrix.shape_.data(), nullptr);
    return matrix;
  }
  Matrix(Handle data, std::array<hsize_t, 2> shape) : data_(std::move(data)), shape_(shape) {}

  [[nodiscard]] std::uint64_t rows() const { return shape_[0]; }
  [[nodiscard]] std::size_t width() const { return shape_[1]; }
  [[nodiscard]] std::uint64_t next_row() const { return next_row_; }

  // Reads or writes the next rows by `call`, and says whether it could.
  template <class Call>
  bool Transfer(const Call& call, hid_t type, std::size_t rows, void* values) {
    Silence();
    const std::array<hsize_t, 2> start = {std::exchange(next_row_, next_row_ + rows), 0};
    const std::array<hsize_t, 2> count = {rows, width()};
    const Handle in_file(::H5Dget_space(*data_));
    const Handle in_memory(::H5Screate_simple(2, count.data(), nullptr));
    ::H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    return rows == 0 || call(*data_, type, *in_memory, *in_file, H5P_DEFAULT, values) >= 0;
  }

 private:
  Handle data_;
  std::array<hsize_t, 2> shape_;
  std::uint64_t next_row_ = 0;
};

Failure Unreadable(std::string_view name, std::uint64_t row) {
  return Fail(ErrorCode::kInvalidInput,
              "{}, from row {}: the data is damaged, or is compressed by other than gzip", name,
              row);
}

class Hdf5Source final : public VectorSource {
 public:
  Hdf5Source(Matrix matrix, std::string name)
      : matrix_(std::move(matrix)), name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::size_t dimension() const override { return matrix_.width(); }
  [[nodiscard]] std::optional<std::uint64_t> expected_rows() const override {
    return matrix_.rows();
  }

  Result<std::size_t> Read(std::span<float> values) override {
    const std::uint64_t first = matrix_.next_row();
    const std::size_t rows = std::min(values.size() / dimension(), matrix_.rows() - first);
    if (matrix_.Transfer(::H5Dread, H5T_NATIVE_FLOAT, rows, values.data())) return rows;
    return Unreadable(name_, first);
  }

 private:
  Matrix matrix_;
  const std::string name_;
};

class Hdf5Sink final : public VectorSink {
 public:
  Hdf5Sink(OutputFile& out, const VectorShape& shape) : out_(out) {
    Silence();
    const Handle file(::H5Fcreate(copy_.path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Handle text(::H5Tcopy(H5T_C_S1));
    ::H5Tset_size(*text, H5T_VARIABLE);
    const Handle attribute(::H5Acreate2(*file, "distance", *text, *Handle(::H5Screate(H5S_SCALAR)),
                                        H5P_DEFAULT, H5P_DEFAULT));
    const auto* const distance =
        std::ranges::find(kDistances, shape.metric, [](const auto& one) { return one.second; });
    is_sound_ = ::H5Awrite(*attribute, *text, static_cast<const void*>(&distance->first)) >= 0;
    const std::array<hsize_t, 2> extent = {shape.rows, shape.dimension};
    const Handle space(::H5Screate_simple(2, extent.data(), nullptr));
    matrix_.emplace(Handle(::H5Dcreate2(*file, "train", H5T_IEEE_F32LE, *space, H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT)),
                    extent);
    file_.emplace(::H5Freopen(*file));
  }

  Result<void> Add(std::string_view vector) override {
    pending_ += vector;
    return pending_.size() < kCopyBytes ? Result<void>() : Flush();
  }

  Result<void> Finish() override {
    WINNOW_TRY(Flush());
    matrix_.reset();
    is_sound_ = ::H5Fflush(**file_, H5F_SCOPE_GLOBAL) >= 0;
    file_.reset();
    WINNOW_TRY(Outcome());
    WINNOW_ASSIGN(InputStream written, InputStream::Open(copy_.path()));
    return CopyAll(written, out_);
  }

 private:
  Result<void> Flush() {
    const std::size_t rows = pending_.size() / sizeof(float) / matrix_->width();
    is_sound_ = is_sound_ && matrix_->Transfer(::H5Dwrite, H5T_NATIVE_FLOAT, rows, pending_.data());
    pending_.clear();
    return Outcome();
  }

  [[nodiscard]] Result<void> Outcome() const {
    if (is_sound_) return {};
    return Fail(ErrorCode::kSystem, "cannot write {}; set TMPDIR to a folder that has room",
                copy_.path());
  }

  OutputFile& out_;
  const TemporaryFile copy_;
  std::optional<Handle> file_;
  std::optional<Matrix> matrix_;
  std::string pending_;
  bool is_sound_;
};

}  // namespace

Result<OpenedVectors> OpenHdf5Vectors(InputStream& input, const std::string& dataset) {
  WINNOW_ASSIGN(const Handle file, OpenFile(input));
  WINNOW_ASSIGN(Matrix matrix, Matrix::Open(file, dataset, input.name()));
  if (const Result<void> fits = CheckDimension(matrix.width()); !fits)
    return FailWithin(fits.error(), "{}", input.name());
  OpenedVectors opened{std::make_unique<Hdf5Source>(std::move(matrix), input.name())};
  opened.has_datasets = true;
  opened.distance = DistanceOf(file).value_or("");
  for (const auto& [name, metric] : kDistances) {
    if (opened.distance == name) opened.metric = metric;
  }
  return opened;
}

Result<std::vector<std::vector<std::int32_t>>> ReadHdf5Neighbors(InputStream& input) {
  constexpr std::uint64_t kIdsMax = std::uint64_t{1} << 28;
  WINNOW_ASSIGN(const Handle file, OpenFile(input));
  WINNOW_ASSIGN(Matrix matrix, Matrix::Open(file, "neighbors", input.name()));
  if (matrix.width() == 0 || matrix.rows() > kIdsMax / matrix.width())
    return Fail(ErrorCode::kInvalidInput, "{} has no neighbors, or over {}", input.name(), kIdsMax);
  std::vector rows(matrix.rows(), std::vector<std::int32_t>(matrix.width()));
  for (std::vector<std::int32_t>& row : rows) {
    if (!matrix.Transfer(::H5Dread, H5T_NATIVE_INT32, 1, row.data()))
      return Unreadable(input.name(), matrix.next_row() - 1);
  }
  return rows;
}

Result<std::unique_ptr<VectorSink>> CreateHdf5(OutputFile& file, const VectorShape& shape) {
  return std::make_unique<Hdf5Sink>(file, shape);
}

}  // namespace winnow::transfer
