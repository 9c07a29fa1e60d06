// The Ornstein-Uhlenbeck model, with the patients' levels centred or not.
data {
  int N, G, transitions, noncentred;
  array[transitions] int patient, group;
  vector[transitions] value, previous, gap;
}
parameters {
  vector[G] a, b;
  real<lower=0> tau, mu_sd;
  real mu_mean;
  vector[N] raw;
}
model {
  a ~ std_normal();
  b ~ std_normal();
  tau ~ normal(0, 0.3);
  mu_mean ~ std_normal();
  mu_sd ~ std_normal();
  if (noncentred) raw ~ std_normal();
  else raw ~ normal(mu_mean, mu_sd);

  vector[N] mu = noncentred ? mu_mean + mu_sd * raw : raw;
  vector[G] theta = 0.05 + log1p_exp(a);
  vector[G] stationary = square(0.02 + 0.5 * log1p_exp(b)) ./ (2 * theta);
  vector[transitions] decay = exp(-theta[group] .* gap);
  vector[transitions] level = mu[patient];
  value ~ normal(level + (previous - level) .* decay,
                 sqrt(stationary[group] .* (1 - square(decay)) + (square(tau) + 1e-8)));
}
