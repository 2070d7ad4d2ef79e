import { createQueue, defineJob } from '../../dist/index.js';

// The names of the jobs that dashboard/seed.ts stores.
const jobs = Array.from({ length: 7 }, (_, index) => defineJob({ name: `job-${index}`, handle() {} }));

export default createQueue({ url: process.env.BENCH_URL, jobs });
