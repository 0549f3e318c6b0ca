<?php

namespace App\Command;

use App\Entity\Category;
use App\Entity\Customer;
use App\Entity\Product;
use App\Entity\Review;
use App\Entity\Tag;
use App\Purchasing\Supplier;
use Doctrine\ORM\EntityManagerInterface;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\PasswordHasher\Hasher\UserPasswordHasherInterface;

#[AsCommand('app:load-catalog', 'Fills an empty database')]
class LoadCatalogCommand extends Command
{
    public function __construct(
        private readonly EntityManagerInterface $entityManager,
        private readonly UserPasswordHasherInterface $hasher,
    ) {
        parent::__construct();
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $owner = new Customer()->setName('Olga')->setEmail('olga@shop.example')->setStaff(true);
        $owner->setPassword($this->hasher->hashPassword($owner, 'open sesame'));
        $owner->getAddress()->city = 'Bremen';

        $novels = new Category('Novels', 'novels');
        $maps = new Category(name: 'Maps', slug: 'maps');
        $supplier = new Supplier()->setName('North Press')->setEmail('orders@north.example')->setLeadDays(3);
        [$sea, $gift] = [new Tag('sea'), new Tag('gift')];

        $harbour = $this->createProduct('N-1', 'The Quiet Harbour', 1450, $novels)->addTag($sea)->addTag($gift);
        $harbour->setDescription('A keeper & her lamp.')->setListPrice(1900)->setSupplier($supplier);
        $harbour->addReview(new Review()->setTitle('Luminous')->setBody('Read it twice.')->setRating(5)->setAuthor($owner));
        $this->createProduct('N-2', 'Ash and Apples', 990, $novels)->setAvailable(false)->addTag($gift);
        $this->createProduct('M-1', 'Baltic Charts', 4200, $maps)->addTag($sea)->setSupplier($supplier);

        foreach ([$owner, $novels, $maps, $supplier, $sea, $gift, new Tag('new')] as $entity) {
            $this->entityManager->persist($entity);
        }
        $this->entityManager->flush();
        $output->writeln(sprintf('Loaded %d products.', $this->entityManager->getRepository(Product::class)->count([])));

        return Command::SUCCESS;
    }

    private function createProduct(string $sku, string $title, int $price, Category $category): Product
    {
        $product = new Product();
        $product->setSku($sku)->setTitle($title)->setPrice($price)->setCategory($category);
        $this->entityManager->persist($product);

        return $product;
    }
}
