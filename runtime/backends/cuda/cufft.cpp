#include "runtime/backends/cuda/cufft.hpp"

#include <bit>
#include <list>

#include "elements/fail.hpp"
#include "runtime/backends/cuda/compiler.hpp"
#include "runtime/backends/cuda/cufft_api.hpp"
#include "runtime/backends/cuda/cufft_callbacks.hpp"
#include "runtime/device/exit.hpp"
#include "runtime/device/warn.hpp"

namespace heddle::detail::cu {
namespace {

const Cufft& cufft() {
  static const Cufft api = load_cufft(driver().major);
  return api;
}

void check_cufft(int status, const char* action) {
  if (status != success) fail("{} failed in cuFFT, with error {}", action, status);
}

void* as_pointer(Address address) { return std::bit_cast<void*>(address); }

int transform_type(const FourierRequest& request) {
  const bool is_double = request.type == Type::f64;
  switch (request.kind) {
    case FourierKind::real_forward: return is_double ? double_to_spectrum : float_to_spectrum;
    case FourierKind::real_inverse: return is_double ? spectrum_to_double : spectrum_to_float;
    default: return is_double ? complex_doubles : complex_floats;
  }
}

class CufftPlan final : public FourierPlan {
 public:
  CufftPlan(const FourierRequest& request, std::shared_ptr<LaunchQueue> launches)
      : request_(request), launches_(std::move(launches)) {
    check_cufft(cufft().create(&handle_), "starting a plan");
  }
  ~CufftPlan() override {
    if (is_exiting()) return;
    const Scope scope = launches_->context()->enter();
    driver().finish(launches_->context()->compute);  // its kernels may still be queued
    cufft().destroy(handle_);
    if (table_ != 0) driver().free(table_);
  }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;

  /// Returns cuFFT's status.
  int make(int capability) {
    check_cufft(cufft().set_own_scratch(handle_, 0), "starting a plan");
    if (const int status = add_callbacks(capability); status != success) return status;
    const auto extents = request_.signal().used();
    std::vector<long long> slowest_first(extents.rbegin(), extents.rend());
    std::size_t bytes = 0;
    const int status =
        cufft().make_plan(handle_, request_.signal().rank, slowest_first.data(), nullptr, 1, 0,
                          nullptr, 1, 0, transform_type(request_), 1, &bytes);
    work_bytes_ = round_up(static_cast<std::int64_t>(bytes), scratch_alignment);
    return status != success ? status : cufft().set_stream(handle_, launches_->context()->compute);
  }

  std::int64_t scratch_bytes() const override {
    return work_bytes_ + output_stand_in_bytes() + input_stand_in_bytes();
  }

  void run(const FourierPlaces& from, const FourierPlaces& to, Buffer* scratch) override {
    Stream stream = launches_->flushed();
    const Scope scope = launches_->context()->enter();
    const auto address = [](const FourierPlace& place) {
      return place.buffer != nullptr ? address_of(*place.buffer) + place.offset : 0;
    };
    const Table table{address(from[0]), address(from[1]), address(to[0]), address(to[1])};
    if (table_ != 0 && table != uploaded_) {
      // The driver takes its own copy of so little pageable memory.
      check(driver().upload(table_, table.data(), sizeof table, stream), "aiming a transform");
      uploaded_ = table;
    }
    const Address work = address({scratch}), stand_ins = work + work_bytes_;
    const Address output = request_.to.is_dense() ? table[2] : stand_ins;
    const Address input = request_.from.is_dense() ? table[0]
                          : request_.is_real()     ? stand_ins + output_stand_in_bytes()
                                                   : output;
    if (work_bytes_ > 0)
      check_cufft(cufft().set_scratch(handle_, as_pointer(work)), "launching a transform");
    check_cufft(cufft().execute(handle_, as_pointer(input), as_pointer(output),
                                request_.is_inverse() ? inverse_direction : forward_direction),
                "launching a transform");
  }

 private:
  using Table = std::array<Address, 4>;
  static constexpr std::int64_t scratch_alignment = 512;

  // cuFFT keeps what lies between its kernels in the arrays that it is given, so an end that a
  // callback reaches has a dense stand-in.
  std::int64_t output_stand_in_bytes() const { return stand_in_bytes(request_.to); }
  std::int64_t input_stand_in_bytes() const {
    return request_.is_real() ? stand_in_bytes(request_.from) : 0;
  }
  std::int64_t stand_in_bytes(const FourierEnd& end) const {
    if (end.is_dense()) return 0;
    return round_up(end.shape.cells() * end.parts * size_of(request_.type), scratch_alignment);
  }

  int add_callbacks(int capability) {
    if (request_.is_plain()) return success;
    check(driver().allocate(&table_, sizeof(Table)), "allocating a buffer");
    const auto add = [&](const char* name, const std::string& text, int role) {
      const std::string& code =
          callbacks_.emplace_back(compile_for_linker(text, capability, driver().major));
      table_pointer_ = as_pointer(table_);
      return cufft().set_callback(handle_, name, code.data(), code.size(), role, &table_pointer_);
    };
    const auto role = [&](const FourierEnd& end, const std::array<int, 4>& roles) {
      return roles[(end.parts == 1 ? 2 : 0) + (request_.type == Type::f64 ? 1 : 0)];
    };
    int status = success;
    if (!request_.from.is_dense()) {
      status = add(load_callback_name, load_callback_text(request_),
                   role(request_.from,
                        {loads_complex_float, loads_complex_double, loads_float, loads_double}));
    }
    if (status == success && (!request_.to.is_dense() || request_.divides)) {
      status = add(store_callback_name, store_callback_text(request_),
                   role(request_.to, {stores_complex_float, stores_complex_double, stores_float,
                                      stores_double}));
    }
    return status;
  }

  FourierRequest request_;
  std::shared_ptr<LaunchQueue> launches_;
  int handle_ = 0;
  std::int64_t work_bytes_ = 0;
  Address table_ = 0;
  Table uploaded_{};
  // cuFFT may keep pointers to these.
  std::list<std::string> callbacks_;
  void* table_pointer_ = nullptr;
};

}  // namespace

std::shared_ptr<FourierPlan> plan_with_cufft(const FourierRequest& request,
                                             std::shared_ptr<LaunchQueue> launches,
                                             int capability) {
  if (!request.is_plain() && cufft().set_callback == nullptr) return nullptr;
  // cuFFT starts along the last axis, and reads so few floats of a row that a sweep is faster.
  if (request.from.is_split && request.type == Type::f32 && request.signal().rank > 1)
    return nullptr;
  const Scope scope = launches->context()->enter();
  auto plan = std::make_shared<CufftPlan>(request, std::move(launches));
  const int status = plan->make(capability);
  if (status == success) return plan;
  if (request.is_plain()) check_cufft(status, "making a plan");
  if (status == not_supported) return nullptr;  // as for a large prime
  warn(
      fmt::format("cuFFT linked no callbacks, with error {}, so a transform of {} copies its cells",
                  status, describe(request.signal())));
  return nullptr;
}

}  // namespace heddle::detail::cu
