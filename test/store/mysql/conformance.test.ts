import { conformanceSuite } from '../conformance/index.js';
import { withMysql } from './server.js';

withMysql(({ subject }) => conformanceSuite(subject));
