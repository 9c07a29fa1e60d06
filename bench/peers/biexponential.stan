// The bi-exponential model. Each effect is centred or not, as the data say.
data {
  int N, P, visits, exact, lognormal;
  array[4] int noncentred;
  array[visits] int patient;  // exact values first, then censored ones
  vector[visits] t, y;
  matrix[N, P] X;
  vector[4] centre;
  real sigma_scale, tau0;
}
transformed data {
  int K = P > 0 ? 2 : 0;
}
parameters {
  vector[4] alpha;
  vector<lower=0>[4] omega;
  real<lower=0> sigma;
  array[4] vector[N] raw;
  array[K] vector[P] z;
  array[K] vector<lower=0>[P] local;
  vector<lower=0>[K] tau, c2;
}
model {
  alpha ~ normal(centre, 2);
  omega ~ normal(0, 2);
  sigma ~ normal(0, sigma_scale);
  tau ~ student_t(2, 0, tau0);
  c2 ~ inv_gamma(1, 0.1);

  array[4] vector[N] theta = raw;
  for (k in 1:4) {
    if (P > 0 && (k == 2 || k == 3)) {
      z[k - 1] ~ std_normal();
      local[k - 1] ~ student_t(2, 0, 1);
      vector[P] scale = tau[k - 1] * local[k - 1];
      vector[P] beta = z[k - 1] .* scale .* inv_sqrt(1 + square(scale) / c2[k - 1]);
      if (noncentred[k]) theta[k] = alpha[k] + X * beta + omega[k] * raw[k];
      else raw[k] ~ normal_id_glm(X, alpha[k], beta, omega[k]);
    } else if (noncentred[k]) theta[k] = alpha[k] + omega[k] * raw[k];
    else raw[k] ~ normal(alpha[k], omega[k]);
    if (noncentred[k]) raw[k] ~ std_normal();
  }

  vector[N] rho_s = -exp(theta[1]);
  vector[N] rho_r = exp(theta[2]);
  vector[N] m0 = exp(theta[4]);
  vector[N] resistant = m0 .* inv_logit(theta[3]);
  vector[N] sensitive = m0 - resistant;
  vector[visits] curve = sensitive[patient] .* exp(rho_s[patient] .* t)
                         + resistant[patient] .* exp(rho_r[patient] .* t);
  if (lognormal) curve = log(curve);
  y[1:exact] ~ normal(curve[1:exact], sigma);
  if (exact < visits) target += std_normal_lcdf((y[exact + 1:] - curve[exact + 1:]) / sigma);
}
