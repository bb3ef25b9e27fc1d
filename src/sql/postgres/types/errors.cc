#include "sql/postgres/types/errors.h"

#include <memory>

namespace winnow::pg {
namespace {

ErrorCode CodeOfState(std::string_view state) {
  if (state == "23505" || state == "42P07") return ErrorCode::kExists;
  if (state == "42P01") return ErrorCode::kNotFound;
  if (state == "42501") return ErrorCode::kDenied;
  if (state == "XX001") return ErrorCode::kDamaged;
  if (state.starts_with("0A")) return ErrorCode::kUnsupported;
  if (state.starts_with("40") || state == "55P03") return ErrorCode::kConflict;
  if (state.starts_with("53")) return ErrorCode::kNoRoom;
  if (state.starts_with("57")) return ErrorCode::kCancelled;
  if (state.starts_with("58")) return ErrorCode::kSystem;
  return ErrorCode::kInvalidInput;
}

const char* StateOfCode(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidInput:
      return "22000";
    case ErrorCode::kNotFound:
      return "42P01";
    case ErrorCode::kInUse:
      return "55006";
    case ErrorCode::kDamaged:
      return "XX001";
    case ErrorCode::kUnsupported:
      return "0A000";
    case ErrorCode::kSystem:
      return "58030";
    case ErrorCode::kExists:
      return "23505";
    case ErrorCode::kConflict:
      return "55P03";
    case ErrorCode::kCancelled:
      return "57014";
    case ErrorCode::kNoRoom:
      return "53200";
    case ErrorCode::kDenied:
      return "42501";
  }
  return "XX000";
}

Failure Rediagnosed(Error error, Diagnosis diagnosis) {
  error.diagnosis = std::make_shared<const Diagnosis>(std::move(diagnosis));
  return Fail(std::move(error));
}

}  // namespace

Failure Raise(Diagnosis diagnosis, std::string message) {
  const ErrorCode code = CodeOfState(diagnosis.state);
  return Rediagnosed(Error{code, std::move(message)}, std::move(diagnosis));
}

Failure Unsupported(std::string_view feature) {
  return Raise("0A000", "{} is not supported", feature);
}

Diagnosis DiagnosisOf(const Error& error) {
  return error.diagnosis ? *error.diagnosis : Diagnosis{StateOfCode(error.code)};
}

Failure At(std::size_t offset, Error error) {
  Diagnosis diagnosis = DiagnosisOf(error);
  if (diagnosis.position == 0) diagnosis.position = offset + 1;
  return Rediagnosed(std::move(error), std::move(diagnosis));
}

Failure InContext(std::string context, Error error) {
  Diagnosis diagnosis = DiagnosisOf(error);
  if (diagnosis.context.empty()) diagnosis.context = std::move(context);
  return Rediagnosed(std::move(error), std::move(diagnosis));
}

}  // namespace winnow::pg
