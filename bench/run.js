require('../test/support/register');
require('./main');
