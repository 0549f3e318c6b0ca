<?php

namespace App\Form;

use App\Entity\Category;
use App\Entity\Product;
use App\Entity\Tag;
use App\Purchasing\Supplier;
use Doctrine\ORM\EntityRepository;
use Symfony\Bridge\Doctrine\Form\Type\EntityType;
use Symfony\Component\Form\AbstractType;
use Symfony\Component\Form\Extension\Core\Type\IntegerType;
use Symfony\Component\Form\FormBuilderInterface;
use Symfony\Component\OptionsResolver\OptionsResolver;

class ProductType extends AbstractType
{
    public function buildForm(FormBuilderInterface $builder, array $options): void
    {
        $builder
            ->add('title', null, ['label' => 'product.title'])
            ->add('sku', null, ['label' => 'product.sku', 'help' => 'product.sku_help'])
            ->add('description', null, ['label' => 'product.description'])
            ->add('price', IntegerType::class, ['label' => 'product.price'])
            ->add('wasPrice', IntegerType::class, [
                'label' => 'product.list_price',
                'property_path' => 'listPrice',
                'required' => false,
            ])
            ->add('available', null, ['label' => 'product.available'])
            ->add('category', EntityType::class, [
                'label' => 'product.category',
                'class' => Category::class,
                'choice_label' => 'name',
                'query_builder' => fn (EntityRepository $categories) => $categories->createQueryBuilder('c')->orderBy('c.name', 'DESC'),
            ])
            ->add('supplier', EntityType::class, [
                'label' => 'product.supplier',
                'class' => Supplier::class,
                'choice_label' => fn (Supplier $supplier) => $supplier->getName(),
                'required' => false,
            ])
            ->add('tags', EntityType::class, [
                'label' => 'product.tags',
                'class' => Tag::class,
                'multiple' => true,
                'by_reference' => false,
            ]);
    }

    public function configureOptions(OptionsResolver $resolver): void
    {
        $resolver->setDefaults([
            'data_class' => Product::class,
            'translation_domain' => 'admin',
        ]);
    }
}
