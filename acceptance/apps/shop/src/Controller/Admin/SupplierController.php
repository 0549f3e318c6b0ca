<?php

namespace App\Controller\Admin;

use App\Form\SupplierType;
use App\Repository\SupplierRepository;
use Doctrine\ORM\EntityManagerInterface;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;

class SupplierController extends AbstractController
{
    public function index(Request $request, SupplierRepository $suppliers, EntityManagerInterface $entityManager): Response
    {
        $form = $this->createForm(SupplierType::class)->handleRequest($request);

        if ($form->isSubmitted() && $form->isValid()) {
            $entityManager->persist($form->getData());
            $entityManager->flush();

            return $this->redirect($this->generateUrl('admin_supplier_index'));
        }

        return $this->render('admin/suppliers.html.twig', ['suppliers' => $suppliers->findFastestFirst(), 'form' => $form]);
    }
}
